using Ninegrid;
using static Scene;

// docs/load-test.md defines the digests.
sealed class Tally
{
    // Keeps the compiler from leaving the reading out.
    public ulong Sink;

    ulong enters, leaves, moves, digest, detailDigest;

    public void Add(ulong step, Tick tick)
    {
        (enters, leaves, moves) = (enters + tick.Enters, leaves + tick.Leaves, moves + tick.Moves);
        void Detail(ulong kind, ulong watcher, ulong target, Position at)
        {
            var bits = (ulong)BitConverter.SingleToUInt32Bits(at.Y) << 32 | BitConverter.SingleToUInt32Bits(at.X);
            detailDigest += Mix(Mix(Mix(Mix(4 * step + kind) ^ watcher) ^ target) ^ bits);
        }
        foreach (var change in tick)
        {
            var watcher = change.Watcher;
            foreach (var id in change.Entered) digest += Mix(Mix(Mix(2 * step) ^ watcher) ^ id);
            foreach (var id in change.Left) digest += Mix(Mix(Mix(2 * step + 1) ^ watcher) ^ id);
            for (var i = 0; i < change.Entered.Length; i++) Detail(0, watcher, change.Entered[i], change.EnteredPositions[i]);
            for (var i = 0; i < change.Moved.Length; i++) Detail(1, watcher, change.Moved[i], change.MovedPositions[i]);
        }
        foreach (var id in tick.Unwatched) Detail(2, 0, id, default);
        foreach (var id in tick.Watched) Detail(3, 0, id, default);
    }

    public override string ToString() => $"""
        "enters":{enters},"leaves":{leaves},"moves":{moves},"digest":"{digest:x16}","detail_digest":"{detailDigest:x16}"
        """;
}
