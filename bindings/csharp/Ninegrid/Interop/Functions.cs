using System.Runtime.InteropServices;

namespace Ninegrid.Interop;

[UnmanagedFunctionPointer(CallingConvention.Cdecl)]
internal unsafe delegate void LogCallback(IntPtr context, LogLevel level, byte* message);

// The functions of ninegrid.h.
internal static unsafe partial class Native
{
    private const string Name = "ninegrid";

    [DllImport(Name)] public static extern byte* ninegrid_version();
    [DllImport(Name)] public static extern ErrorCode ninegrid_check_header(uint fingerprint, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_serve_metrics(byte[] address, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_set_log(
        LogLevel level, LogCallback? callback, IntPtr context, out NativeError error);

    [DllImport(Name)] public static extern ErrorCode ninegrid_config_parse(
        byte[] toml, out ConfigHandle config, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_config_load(
        byte[] path, out ConfigHandle config, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_config_grid(
        ConfigHandle config, out Grid grid, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_gid_at(
        ConfigHandle config, float x, float y, out uint gid, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_cell_bounds(
        ConfigHandle config, uint gid, out Bounds bounds, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_neighbours(
        ConfigHandle config, uint gid, NativeNeighbours* gids, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_config_free(IntPtr config);

    [DllImport(Name)] public static extern ErrorCode ninegrid_batch_new(out BatchHandle batch, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_batch_push_mixed(
        BatchHandle batch, NativeMove* moves, nuint moveCount, NativeCommand* commands, uint* movesBefore,
        nuint commandCount, nuint size, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_batch_label(BatchHandle batch, ulong label);
    [DllImport(Name)] public static extern nuint ninegrid_batch_count(BatchHandle batch);
    [DllImport(Name)] public static extern void ninegrid_batch_clear(BatchHandle batch);
    [DllImport(Name)] public static extern void ninegrid_batch_free(IntPtr batch);

    [DllImport(Name)] public static extern ErrorCode ninegrid_start(
        ConfigHandle config, out EngineHandle engine, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_start_inline(
        ConfigHandle config, out EngineHandle engine, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_restore(
        ConfigHandle config, SnapshotHandle snapshot, out EngineHandle engine, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_restore_inline(
        ConfigHandle config, SnapshotHandle snapshot, out EngineHandle engine, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_shutdown(EngineHandle engine, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_engine_free(IntPtr engine);

    [DllImport(Name)] public static extern ErrorCode ninegrid_tick(
        EngineHandle engine, BatchHandle batch, out NativeTick* tick, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_picture(
        EngineHandle engine, out NativeTick* tick, out NativeError error);
    [DllImport(Name)] public static extern NativeChange* ninegrid_tick_change_for(NativeTick* tick, ulong watcher);
    [DllImport(Name)] public static extern ErrorCode ninegrid_tick_targets(
        NativeTick* tick, out NativeTargets targets, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_tick_broadcasts(
        NativeTick* tick, out NativeBroadcasts broadcasts, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_tick_free(IntPtr tick);
    [DllImport(Name)] public static extern ErrorCode ninegrid_apply(
        EngineHandle engine, BatchHandle batch, out NativeRejections* rejections, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_rejections_free(NativeRejections* rejections);
    [DllImport(Name)] public static extern ErrorCode ninegrid_submit(
        EngineHandle engine, BatchHandle batch, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_try_submit(
        EngineHandle engine, BatchHandle batch, out NativeError error);

    [DllImport(Name)] public static extern ErrorCode ninegrid_query(
        EngineHandle engine, Query* queries, nuint count, nuint size, out NativeAnswers* answers,
        out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_answers_free(NativeAnswers* answers);
    [DllImport(Name)] public static extern ErrorCode ninegrid_get(
        EngineHandle engine, ulong id, NativeEntity* entity, nuint size, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_get_batch(
        EngineHandle engine, ulong* ids, nuint count, NativeEntity* entities, nuint size, ErrorCode* statuses,
        out NativeError error);

    [DllImport(Name)] public static extern ErrorCode ninegrid_stats(
        EngineHandle engine, out NativeStats* stats, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_stats_free(NativeStats* stats);
    [DllImport(Name)] public static extern ErrorCode ninegrid_dump(
        EngineHandle engine, out NativeDump* dump, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_dump_cell(
        EngineHandle engine, in NativePlace place, uint space, out NativeDump* dump, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_dump_free(NativeDump* dump);
    [DllImport(Name)] public static extern ErrorCode ninegrid_why(
        EngineHandle engine, ulong watcher, ulong target, out NativeWhy* why, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_why_free(NativeWhy* why);

    [DllImport(Name)] public static extern ErrorCode ninegrid_subscribe(
        EngineHandle engine, nuint capacity, out SubscriptionHandle subscription, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_subscription_next(
        SubscriptionHandle subscription, uint timeoutMs, out NativeTick* tick, out ulong missed, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_subscription_free(IntPtr subscription);

    [DllImport(Name)] public static extern ErrorCode ninegrid_record(
        EngineHandle engine, byte[] path, ulong maxBytes, out RecorderHandle recorder, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_recorder_check(
        RecorderHandle recorder, out ulong writtenBytes, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_recorder_finish(IntPtr recorder, out NativeError error);

    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot(
        EngineHandle engine, out SnapshotHandle snapshot, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_save(
        SnapshotHandle snapshot, byte[] path, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_load(
        byte[] path, out SnapshotHandle snapshot, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_to_bytes(
        SnapshotHandle snapshot, out NativeBytes* bytes, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_from_bytes(
        byte* bytes, nuint count, out SnapshotHandle snapshot, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_tick(
        SnapshotHandle snapshot, out ulong tick, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_config(
        SnapshotHandle snapshot, out ConfigHandle config, out NativeError error);
    [DllImport(Name)] public static extern ErrorCode ninegrid_snapshot_list(
        SnapshotHandle snapshot, nuint size, out NativeListing* listing, out NativeError error);
    [DllImport(Name)] public static extern void ninegrid_listing_free(NativeListing* listing);
    [DllImport(Name)] public static extern void ninegrid_snapshot_free(IntPtr snapshot);
    [DllImport(Name)] public static extern void ninegrid_bytes_free(NativeBytes* bytes);
}
