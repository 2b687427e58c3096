using Ninegrid;
using static Assert;

// What no script shows. Each public method is a test.
static class EngineTests
{
    const string World = "world = { min_x = 0, max_x = 500, cells_x = 5, min_y = 0, max_y = 400, cells_y = 8 }\n";

    // 1 and 2 stand side by side, before any tick.
    static Engine Start(string settings = "", bool inline = false)
    {
        var engine = new Engine(Config.Parse(World + settings), inline);
        Equal(0, engine.Apply(new Batch().Add(1, Place.At(10, 10)).Add(2, new Position(13, 14))).Length);
        return engine;
    }

    public static void PropertiesComeBackAsTheyWereSet()
    {
        using var engine = Start();
        var given = new Properties
        {
            View = View.OfRadius(1), Space = 2, Layers = 3, Sees = 4, Beacon = Beacon.Within(5), Limit = 6,
            Wakes = false, Moves = false, Silent = true, Beacons = false, Priority = 7, Range = 8, Height = 9,
            Margin = 10, Audience = 1ul << 63, EnterBudget = 11, MoveBudget = 12,
            Bandwidth = 13, EnterCost = 14, Terrain = 15, Room = 16, Size = 17, Linger = Properties.Forever,
        };
        engine.Apply(new Batch().Set(1, Place.InCell(6) with { Z = 3 }, given));
        var it = engine.Get(1)!.Value.Properties;
        Equal(new Entity(1, new(150, 75), 3, 6, given), engine.Get(1));
        Equal((1f, 2u, 3u, 4u, 5f, 6u), (it.View.Radius, it.Space, it.Layers, it.Sees, it.Beacon.Distance, it.Limit));
        Equal((false, false, true, false, 7), (it.Wakes, it.Moves, it.Silent, it.Beacons, (int)it.Priority));
        Equal((8f, 9f, 10f, 1ul << 63, 11u, 12u), (it.Range, it.Height, it.Margin, it.Audience, it.EnterBudget, it.MoveBudget));
        Equal((13u, 14u, 15u, 16u, 17f, Properties.Forever), (it.Bandwidth, it.EnterCost, it.Terrain, it.Room, it.Size, it.Linger));

        engine.Apply(new Batch().Set(1, new Properties { Limit = null, Range = null }));
        var found = engine.GetBatch([1, 9, 2]);
        Equal((given with { Limit = null, Range = null }, null), (found[0]?.Properties, found[1]));
        // Those never assigned read as the engine's defaults.
        Equal(found[2]?.Properties.ToString(), new Properties().ToString());
    }

    public static void AChangeSaysWhereItsTargetsAre()
    {
        using var engine = Start("view = { report_moves = true, report_jumps = true }");
        using var batch = new Batch();
        engine.Tick(batch.Add(3, Place.At(1, 1, 2)).Follow(1, 3)).Dispose();
        batch.Move(2, Place.At(20, 21, 22)).Set(3, new Properties { Space = 7 });
        using var tick = engine.Tick(batch.Add(4, Place.At(40, 41, 42), new() { Space = 8 }).Follow(1, 4));
        var it = tick.ChangeFor(1)!.Value;
        Equal((4ul, new Position(40, 41), 42f, 8u), (it.Entered[0], it.EnteredPositions[0], it.EnteredZ[0], it.EnteredSpaces[0]));
        Equal((2ul, new Position(20, 21), 22f, 0u), (it.Moved[0], it.MovedPositions[0], it.MovedZ[0], it.MovedSpaces[0]));
        Equal((3ul, new Position(1, 1), 2f, 7u), (it.Jumped[0], it.JumpedPositions[0], it.JumpedZ[0], it.JumpedSpaces[0]));
        Items<ulong>([3, 1, 1, 1], [tick.Leaves, tick.Enters, tick.Moves, tick.Jumps]);
        Equal(false, tick.ChangeFor(9).HasValue);
        Throws<ArgumentOutOfRangeException>(() => _ = tick[tick.Count]);

        tick.Dispose();
        Throws<ObjectDisposedException>(() => _ = it.Entered.Length);
    }

    public static void VisibleToLooksInEverySpaceUnlessGivenOne()
    {
        using var engine = Start();
        engine.Tick(new Batch().Add(3, Place.At(1, 1), new() { Space = 7 }).Follow(1, 3)).Dispose();
        Items<ulong>([2, 3], [.. engine.Query(Query.VisibleTo(1)).Ids.Order()]);
        Items<ulong>([2], engine.Query(Query.VisibleTo(1).InSpace(0).OnLayers(1)).Ids);
    }

    public static void KeysLeadToATicksTargets()
    {
        using var engine = Start("view = { report_moves = true }");
        engine.Tick().Dispose();
        using var tick = engine.Tick(new Batch().Jump(2, Place.At(20, 21, 22)).Touch(2, 5).Add(3, Place.At(30, 31), new() { View = View.None }));
        var byKey = new Target[tick.KeyCount];
        foreach (var target in tick.Targets()) byKey[target.Key] = target;
        var it = tick.ChangeFor(1)!.Value;
        var (entered, moved) = (it.EnteredKeys[0], it.MovedKeys[0]);
        Equal((2, moved, moved), (tick.Targets().Length, it.JumpedKeys[0], it.TouchedKeys[0]));
        Equal(new Target(3, entered, TargetEvents.Entered, 0, new(30, 31), 0, 0), byKey[entered]);
        Equal(new Target(2, moved, TargetEvents.Moved | TargetEvents.Jumped, 5, new(20, 21), 22, 0), byKey[moved]);
    }

    public static void WatchersInOneCellShareABroadcast()
    {
        using var engine = Start("view = { report_moves = true }");
        engine.Tick().Dispose();
        using var tick = engine.Tick(new Batch().Move(1, 11, 11).Move(2, 12, 12));
        List<Broadcast> all = [];
        foreach (var broadcast in tick.Broadcasts()) all.Add(broadcast);
        var it = all.Single();
        Items<ulong>([1, 2, 1, 2], [.. it.Watchers.ToArray().Order(), .. it.Shared.Moved.ToArray().Order()]);
        Throws<ArgumentOutOfRangeException>(() => _ = tick.Broadcasts()[1]);

        tick.Dispose();
        Throws<ObjectDisposedException>(() => _ = it.Watchers.Length);
    }

    public static void ATickCountsStateSignalsAndCells()
    {
        using var engine = Start();
        using var batch = new Batch();
        engine.Tick(batch.Set(1, new Properties { Terrain = 0 })).Dispose();
        batch.Add(3, Place.At(450, 375), new() { Terrain = 1, Bandwidth = 1 }).Move(1, 110, 10);
        using var it = engine.Tick(batch.Touch(1, 1).Touch(2, 1).SignalAt(9, 0, Place.At(0, 0), 1000));
        Items<ulong>([2, 3, 1, 2, 3, 1], [it.Touches, it.Signals, it.CellsLeft, it.CellsEntered, it.CellWaits.Waiting, it.FullLinks]);
    }

    public static void RejectionsSayWhichBatchTheyAreOf()
    {
        using var engine = Start();
        using var batch = new Batch { Label = 70 };
        engine.Submit(batch.Remove(8));
        using var tick = engine.Tick(batch.Remove(9));
        var (earlier, own) = (tick.EarlierRejections.Single(), tick.OwnRejections.Single());
        Items<ulong>([8, 70, 9, 0], [earlier.Id, earlier.Label, own.Id, own.Label]);
    }

    public static void ATickWithTooManyPairsIsRefused()
    {
        using var engine = Start("engine = { max_pairs = 1 }");
        Fails(ErrorCode.TooManyPairs, () => engine.Tick(new Batch().Add(3, Place.At(1, 1), new() { View = View.OfRadius(50) })));
    }

    public static void ATickSaysWhatBudgetsHeldBack()
    {
        using var engine = Start();
        using var first = engine.Tick(new Batch().Add(3, Place.At(1, 1), new() { EnterBudget = 1 }));
        using var second = engine.Tick();
        Equal((new Waits(1, 0, 0, 0), new Waits(0, 1, 1, 1), default(Waits)), (first.EnterWaits, second.EnterWaits, second.MoveWaits));
    }

    public static void ReadingATickAllocatesNothing()
    {
        using var engine = Start();
        using var tick = engine.Tick();
        var (before, entered) = (GC.GetAllocatedBytesForCurrentThread(), 0);
        foreach (var change in tick) entered += change.Entered.Length;
        Equal((before, 2), (GC.GetAllocatedBytesForCurrentThread(), entered));
    }

    public static void ABatchIsEmptiedOnlyIfItWasTaken()
    {
        using Engine engine = Start("engine = { max_events_per_tick = 1 }"), inline = Start(inline: true);
        using var batch = new Batch();
        Fails(ErrorCode.TooManyEvents, () => engine.Tick(batch.Move(1, 11, 11)));
        Equal(0, batch.Count);

        Fails(ErrorCode.Unsupported, () => inline.Submit(batch.Remove(2).Move(2, 11, 11)));
        Equal(true, engine.TrySubmit(batch));
        using var tick = engine.Tick(batch);
        var rejected = tick.Rejected.Single();
        Equal((1, 2ul, ErrorCode.UnknownEntity), (rejected.Index, rejected.Id, rejected.Code));

        Fails(ErrorCode.InvalidArgument, () => engine.Submit(batch.Add(3, default)));
        Equal(1, batch.Count);
    }

    public static void ARefusedQuerySpoilsNoOther()
    {
        using var engine = Start();
        var answers = engine.QueryBatch([Query.Circle(0, 0, -1), Query.Circle(10, 10, 9).Except(1).WithHits(), Query.Nearest(0, 0, 1)]);
        Equal(ErrorCode.InvalidValue, answers[0].Error?.Code);
        Equal(new Hit(2, new(13, 14), 0, 5), answers[1].Hits.Single());
        Equal((1ul, 0), (answers[2].Ids.Single(), answers[2].Hits.Length));
        Equal(0, engine.QueryBatch([]).Length);
    }

    public static void ASubscriberLagsCatchesUpAndEnds()
    {
        using var engine = Start();
        using var ticks = engine.Subscribe(1);
        Equal(null, ticks.Poll());
        Throws<OperationCanceledException>(() => ticks.Next(new CancellationTokenSource(30).Token));
        for (var i = 0; i < 3; i++) engine.Tick().Dispose();
        Equal(2ul, Throws<LaggedException>(() => ticks.Next()).Missed);
        using var picture = engine.Picture();
        engine.Shutdown();
        using var last = ticks.Next()!;
        Items<ulong>([3, 2, 3], [picture.Number, picture.Enters, last.Number]);
        Equal(null, ticks.Next());
        Fails(ErrorCode.Stopped, () => engine.Tick());
    }

    public static void DisposingStopsOtherThreads()
    {
        foreach (var inline in new[] { false, true })
        {
            var engine = Start(inline: inline);
            using var running = new CountdownEvent(4);
            void TickOn()
            {
                engine.Tick().Dispose();
                for (running.Signal(); ;) engine.Tick().Dispose();
            }
            var threads = Enumerable.Range(0, 4)
                .Select(_ => Task.Factory.StartNew(TickOn, TaskCreationOptions.LongRunning)).ToArray();
            running.Wait();
            engine.Dispose();
            foreach (var thread in threads)
            {
                var thrown = Throws<Exception>(() => thread.WaitAsync(TimeSpan.FromMinutes(5)).GetAwaiter().GetResult());
                Equal(true, thrown is ObjectDisposedException or NinegridException { Code: ErrorCode.Stopped });
            }
        }
    }

    public static void DisposingEndsASubscribersWait()
    {
        using var engine = Start();
        using Subscription ticks = engine.Subscribe(1);
        using var timer = new Timer(_ => ticks.Dispose(), null, 30, Timeout.Infinite);
        Throws<ObjectDisposedException>(() => ticks.Next());
    }

    public static void ASnapshotCarriesTheWorldOver()
    {
        using var engine = Start();
        engine.Tick().Dispose();
        using var taken = engine.Snapshot();
        var (config, path) = (taken.GetConfig(), Path.GetTempFileName());
        taken.Save(path);
        using Snapshot loaded = Snapshot.Load(path), parsed = Snapshot.FromBytes(taken.ToBytes());
        File.Delete(path);
        foreach (var (snapshot, inline) in new[] { (loaded, false), (parsed, true) })
        {
            using var restored = new Engine(config, snapshot, inline);
            using var next = restored.Tick(new Batch().Remove(2));
            Items<ulong>([1, 2, 2], [snapshot.Tick, next.Number, next.Leaves]);
        }
        taken.Dispose();
        Throws<ObjectDisposedException>(() => _ = new Engine(config, taken));
        Fails(ErrorCode.Snapshot, () => Snapshot.FromBytes([]));
    }

    public static void ASnapshotIsListedAndRetuned()
    {
        using var engine = Start();
        engine.Tick(new Batch().Add(3, Place.At(90, 10), new() { EnterBudget = 1 })).Dispose();
        engine.Apply(new Batch().Follow(1, 2).Hide(3, 2).AttachCarried(2, 1).LinkRooms(4, 6, 5)
            .Join(1, 70, Roles.Seen).Join(2, 70, Roles.Sees | Roles.Scouts));
        using var taken = engine.Snapshot();
        var it = taken.List();
        Items(engine.GetBatch([1, 2, 3]), it.Entities.OrderBy(entity => entity.Id).Cast<Entity?>().ToArray());
        Items<Pair>([new(1, 2), new(3, 2), new(2, 1), new(3, 1)], [.. it.Follows, .. it.Hides, .. it.Parents, .. it.WaitingEnters]);
        Items<Member>([new(1, 70, Roles.Seen), new(2, 70, Roles.Sees | Roles.Scouts)], [.. it.Members.OrderBy(member => member.Id)]);
        Equal((2ul, new RoomLink(4, 5, 6)), (it.Carried.Single(), it.RoomLinks.Single()));

        using var finer = new Engine(Config.Parse(World.Replace("cells_x = 5", "cells_x = 50")), taken);
        using var first = finer.Tick();
        Items<ulong>([3], first.ChangeFor(1)!.Value.Left);
    }

    public static void GeometryStatsAndDumps()
    {
        var config = Config.Parse(World);
        Equal(new Grid(new(new(0, 0), new(500, 400)), 5, 8, 100, 50), config.Grid);
        Equal((6u, null), (config.GidAt(150, 75), config.GidAt(500, 0)));
        Items<uint>([0, 1, 5, 6], config.Neighbours(0));
        Fails(ErrorCode.UnknownCell, () => config.CellBounds(40));

        using var engine = Start("engine = { bands = 2 }");
        engine.Tick().Dispose();
        var (stats, cell) = (engine.Stats(), engine.Dump().Cells.Single());
        Equal((1ul, 2L, 2, 8u, null), (stats.Tick, stats.Entities, stats.Bands.Length, stats.Bands[1].EndRow, stats.Bands[1].Host));
        Equal(config.CellBounds(0), cell.Bounds);
        Items<ulong>([1, 2], cell.Members);
        Equal("cell 1 of space 3: x 100..200, y 0..50, members []", engine.DumpCell(Place.InCell(1), 3).ToString());
    }

    public static void WhyNamesTheRuleAndItsFigures()
    {
        using var engine = Start();
        engine.Tick(new Batch().Set(1, new Properties { View = View.OfRadius(4) }).Join(1, 77, Roles.Seen).Join(2, 77)).Dispose();
        var (far, mate) = (engine.Why(1, 2), engine.Why(2, 1));
        Equal(new Why(1, false, "distance", far.Message, 5, 4, null, null), far);
        Equal(new Why(1, true, "group", mate.Message, 5, null, null, 77), mate);
        Fails(ErrorCode.UnknownEntity, () => engine.Why(1, 9));
    }

    public static void ARecordingIsWrittenOrSaysWhyNot()
    {
        using var engine = Start();
        var folder = Directory.CreateTempSubdirectory().FullName;
        using Recorder whole = engine.Record($"{folder}/whole", 1 << 20), cut = engine.Record($"{folder}/cut", 10);
        engine.Tick().Dispose();
        var soFar = whole.Check();
        whole.Finish();
        Equal(true, (ulong)new FileInfo($"{folder}/whole").Length > Math.Max(soFar, 10));
        Fails(ErrorCode.Recording, cut.Finish);
        Fails(ErrorCode.Recording, () => engine.Record($"{folder}/absent/file", 1 << 20));
        Directory.Delete(folder, recursive: true);
    }

    public static void BadArgumentsThrow()
    {
        Equal(true, Throws<NinegridException>(() => Config.Parse(World + "\"bänds\" = 2")).Message.Contains("bänds"));
        Throws<ArgumentException>(() => Config.Parse(World + '\0'));
        Throws<ArgumentNullException>(() => Config.Load(null!));
        Throws<ArgumentNullException>(() => _ = new Engine(null!));
        Fails(ErrorCode.InvalidArgument, () => Library.ServeMetrics("9464"));
        using var engine = Start();
        Throws<ArgumentNullException>(() => engine.Tick(null!));
        Fails(ErrorCode.InvalidArgument, () => engine.Query(default));
    }

    public static void TheLogReachesACallbackThatMayThrow()
    {
        using var engine = Start();
        List<(LogLevel Level, string Message)> lines = [];
        Library.SetLog((level, message) =>
        {
            lines.Add((level, message));
            throw new InvalidOperationException();
        }, LogLevel.Warn);
        GC.Collect();
        engine.Subscribe(1 << 20).Dispose();
        Library.SetLog(null);
        engine.Subscribe(1 << 20).Dispose();
        Equal((LogLevel.Warn, true), (lines.Single().Level, lines[0].Message.Contains("1048576 ticks")));
    }

    public static void ThePackageHasTheLibrarysVersion() =>
        Equal(Library.Version, typeof(Engine).Assembly.GetName().Version!.ToString(3));
}
