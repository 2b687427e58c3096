using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>
/// A running world. It is thread-safe: all calls take effect in one order that keeps each thread's own.
/// A call that fails throws a <see cref="NinegridException"/>.
/// </summary>
public sealed unsafe class Engine : IDisposable
{
    private readonly EngineHandle handle;

    /// <summary>Starts an engine with an empty world.</summary>
    /// <param name="config">The world and how to run it.</param>
    /// <param name="inline">
    /// Gives it no threads: each call does its work on the caller's, and calls take turns. That suits small
    /// worlds, and gives the same events.
    /// </param>
    public Engine(Config config, bool inline = false)
    {
        NativeError error;
        var world = Config.HandleOf(config);
        Check(inline ? ninegrid_start_inline(world, out handle, out error) : ninegrid_start(world, out handle, out error), error);
    }

    /// <summary>
    /// Starts an engine that carries on from a snapshot, under any config whose world holds its entities. The
    /// first tick reports what the config changes.
    /// </summary>
    public Engine(Config config, Snapshot snapshot, bool inline = false)
    {
        NativeError error;
        var (world, from) = (Config.HandleOf(config), snapshot?.Handle ?? throw new ArgumentNullException(nameof(snapshot)));
        Check(inline
            ? ninegrid_restore_inline(world, from, out handle, out error)
            : ninegrid_restore(world, from, out handle, out error), error);
    }

    /// <summary>
    /// Applies a batch, then reports the net change since the last tick. Dispose the result. Rejected
    /// commands throw nothing: the tick lists them.
    /// </summary>
    public Tick Tick(Batch batch)
    {
        Given(batch).Settle(ninegrid_tick(handle, batch.HandOver(), out var tick, out var error), error);
        return new(tick);
    }

    /// <summary>A tick with no commands of its own.</summary>
    public Tick Tick()
    {
        using var empty = new Batch();
        return Tick(empty);
    }

    /// <summary>Applies a batch, and gives the commands of it that were rejected.</summary>
    public Rejected[] Apply(Batch batch)
    {
        Given(batch).Settle(ninegrid_apply(handle, batch.HandOver(), out var rejections, out var error), error);
        try { return Rejected.Copy(rejections->Rejected, rejections->RejectedCount); }
        finally { ninegrid_rejections_free(rejections); }
    }

    /// <summary>
    /// Hands a batch over as soon as the queue has room, without waiting for it to apply. Its rejections
    /// come with the next tick.
    /// </summary>
    public void Submit(Batch batch) => Given(batch).Settle(ninegrid_submit(handle, batch.HandOver(), out var error), error);

    /// <summary>A submit that never waits. With no room it gives false, and leaves the batch as it is.</summary>
    public bool TrySubmit(Batch batch)
    {
        var status = ninegrid_try_submit(handle, Given(batch).HandOver(), out var error);
        if (status != ErrorCode.Full) batch.Settle(status, error);
        return status == Ok;
    }

    /// <summary>Answers one query, or throws its refusal.</summary>
    public Answer Query(Query query)
    {
        var answer = QueryBatch(new(&query, 1))[0];
        return answer.Error is null ? answer : throw answer.Error;
    }

    /// <summary>Answers many queries in one call, all from the same moment. A refused one spoils no other.</summary>
    public Answer[] QueryBatch(ReadOnlySpan<Query> queries)
    {
        var answers = new Answer[queries.Length];
        fixed (Query* first = queries)
        {
            Check(ninegrid_query(handle, first, (nuint)queries.Length, (nuint)sizeof(Query), out var all, out var error), error);
            try
            {
                for (var i = 0; i < answers.Length; i++) answers[i] = Answer.Copy(all, i);
            }
            finally { ninegrid_answers_free(all); }
        }
        return answers;
    }

    /// <summary>An entity as it stands after every command so far, or null if there is none.</summary>
    public Entity? Get(ulong id)
    {
        NativeEntity entity;
        var status = ninegrid_get(handle, id, &entity, (nuint)sizeof(NativeEntity), out var error);
        if (status == ErrorCode.UnknownEntity) return null;
        Check(status, error);
        return Entity.From(entity);
    }

    /// <summary>Looks many entities up at one moment.</summary>
    public Entity?[] GetBatch(ReadOnlySpan<ulong> ids)
    {
        var (found, statuses) = (new NativeEntity[ids.Length], new ErrorCode[ids.Length]);
        fixed (ulong* firstId = ids)
        fixed (NativeEntity* firstFound = found)
        fixed (ErrorCode* firstStatus = statuses)
        {
            Check(ninegrid_get_batch(
                handle, firstId, (nuint)ids.Length, firstFound, (nuint)sizeof(NativeEntity), firstStatus, out var error), error);
        }
        return found.Select((it, i) => statuses[i] == Ok ? Entity.From(it) : (Entity?)null).ToArray();
    }

    /// <summary>Explains the last tick for one pair, both of which must have been there.</summary>
    public Why Why(ulong watcher, ulong target)
    {
        Check(ninegrid_why(handle, watcher, target, out var why, out var error), error);
        return Ninegrid.Why.Take(why);
    }

    public Stats Stats()
    {
        Check(ninegrid_stats(handle, out var stats, out var error), error);
        return Ninegrid.Stats.Take(stats);
    }

    /// <summary>The world's occupied cells.</summary>
    public Dump Dump()
    {
        Check(ninegrid_dump(handle, out var dump, out var error), error);
        return Ninegrid.Dump.Take(dump);
    }

    /// <summary>One cell of one space, even if it is empty.</summary>
    public Dump DumpCell(Place place, uint space = 0)
    {
        Check(ninegrid_dump_cell(handle, place.Flat, space, out var dump, out var error), error);
        return Ninegrid.Dump.Take(dump);
    }

    /// <summary>
    /// Delivers every later tick, whoever runs it. At least <paramref name="capacity"/> ticks are buffered,
    /// up to 65,536. The engine never waits for a subscriber.
    /// </summary>
    public Subscription Subscribe(int capacity)
    {
        if (capacity < 0) throw new ArgumentOutOfRangeException(nameof(capacity));
        Check(ninegrid_subscribe(handle, (nuint)capacity, out var subscription, out var error), error);
        return new(subscription);
    }

    /// <summary>
    /// Who saw whom at the last tick, as one tick of that number in which everything enters. A subscriber
    /// that is late or has lagged forgets what it knew, applies this, and skips the ticks up to its number.
    /// </summary>
    public Tick Picture()
    {
        Check(ninegrid_picture(handle, out var tick, out var error), error);
        return new(tick);
    }

    /// <summary>Copies the world, while other calls wait.</summary>
    public Snapshot Snapshot()
    {
        Check(ninegrid_snapshot(handle, out var snapshot, out var error), error);
        return new(snapshot);
    }

    /// <summary>
    /// Writes a snapshot and then every command and tick to a new file, for <c>ninegrid replay</c>. A file that
    /// exists is refused and left alone. At <paramref name="maxBytes"/>, or if the disk is full or too slow, the
    /// recording stops and the engine goes on.
    /// </summary>
    public Recorder Record(string path, ulong maxBytes)
    {
        Check(ninegrid_record(handle, Utf8(path, nameof(path)), maxBytes, out var recorder, out var error), error);
        return new(recorder);
    }

    /// <summary>
    /// Finishes the calls already accepted, and makes later ones fail with <see cref="ErrorCode.Stopped"/>.
    /// Throws the fault, if one ended the engine first.
    /// </summary>
    public void Shutdown() => Check(ninegrid_shutdown(handle, out var error), error);

    /// <summary>Shuts the engine down and frees it, once the calls that are running have returned. Ticks stay valid.</summary>
    public void Dispose() => handle.Dispose();

    private static Batch Given(Batch batch) => batch ?? throw new ArgumentNullException(nameof(batch));
}
