package ninegrid_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	ng "ninegrid"
)

const world = "world = { min_x = 0, max_x = 500, cells_x = 5, min_y = 0, max_y = 400, cells_y = 8 }\n"

var starts = map[string]func(*ng.Config) (*ng.Engine, error){"threaded": ng.Start, "inline": ng.StartInline}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func all(values ...any) []any { return values }

func sorted[T uint32 | uint64](ids []T) []T { return slices.Sorted(slices.Values(ids)) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func fails(t *testing.T, code error, results ...any) {
	t.Helper()
	if err, _ := results[len(results)-1].(error); !errors.Is(err, code) {
		t.Errorf("got %v, want %v", err, code)
	}
}

// start gives an engine in which 1 and 2 stand side by side, before any tick.
func start(t *testing.T, settings string) *ng.Engine {
	engine := must(ng.Start(must(ng.ParseConfig(world + settings))))
	t.Cleanup(func() { engine.Close() })
	var batch ng.Batch
	batch.Add(1, ng.At(10, 10), ng.Properties{})
	batch.Add(2, ng.At(13, 14), ng.Properties{})
	must(engine.Apply(&batch))
	return engine
}

func tick(t *testing.T, engine *ng.Engine, batch *ng.Batch) *ng.Tick {
	tick := must(engine.Tick(batch))
	t.Cleanup(func() { tick.Close() })
	return tick
}

func TestPropertiesComeBackAsTheyWereSet(t *testing.T) {
	engine := start(t, "")
	given := ng.Properties{}.WithView(ng.Radius(1)).WithSpace(2).WithLayers(3).WithSees(4).WithBeacon(ng.Within(5)).
		WithLimit(6).WithWakes(false).WithMoves(false).WithSilent(true).WithBeacons(false).WithPriority(7).
		WithRange(8).WithHeight(9).WithMargin(10).WithAudience(1 << 63).WithEnterBudget(11).WithMoveBudget(12).
		WithBandwidth(13).WithEnterCost(14).WithTerrain(15).WithRoom(16).WithSize(17).WithLinger(ng.Forever)
	var batch ng.Batch
	batch.SetAt(1, ng.InCell(6).WithZ(3), given)
	equal(t, must(engine.Apply(&batch)), nil)
	got := must(engine.Get(1))
	equal(t, got, ng.Entity{ID: 1, Position: ng.Position{X: 150, Y: 75}, Z: 3, Gid: 6, Properties: given})
	p := got.Properties
	equal(t, all(p.Space(), p.Layers(), p.Sees(), p.Wakes(), p.Moves(), p.Silent(), p.Beacons(), p.Priority()),
		all(uint32(2), uint32(3), uint32(4), false, false, true, false, uint8(7)))
	equal(t, slices.Concat(all(p.View().Radius()), all(p.Beacon().Within()), all(p.Range()), all(p.Height()), all(p.Margin())),
		all(float32(1), true, float32(5), true, float32(8), true, float32(9), true, float32(10), true))
	equal(t, slices.Concat(all(p.Limit()), all(p.Audience()), all(p.EnterBudget()), all(p.MoveBudget())),
		all(uint32(6), true, uint64(1<<63), true, uint32(11), true, uint32(12), true))
	equal(t, slices.Concat(all(p.Bandwidth()), all(p.EnterCost()), all(p.Terrain()), all(p.Room(), p.Size(), p.Linger())),
		all(uint32(13), true, uint32(14), true, uint32(15), true, uint32(16), float32(17), ng.Forever))

	batch.Set(1, must(engine.Get(2)).Properties.WithLimit(1).WithoutLimit().WithRange(1).WithoutRange())
	must(engine.Apply(&batch))
	both := must(engine.GetBatch([]uint64{1, 9, 2}))
	equal(t, all(len(both), both[1].ID, both[0].Properties), all(2, uint64(2), both[1].Properties))
	equal(t, slices.Concat(all(both[0].Properties.Limit()), all(both[0].Properties.View().Cells())),
		all(uint32(0), false, uint32(1), true))
}

func TestAChangeSaysWhereItsTargetsAre(t *testing.T) {
	engine := start(t, "view = { report_moves = true, report_jumps = true }")
	var batch ng.Batch
	batch.Add(3, ng.At(1, 1), ng.Properties{})
	batch.Follow(1, 3)
	tick(t, engine, &batch)
	batch.MoveTo(2, ng.At(20, 21).WithZ(22))
	batch.Set(3, ng.Properties{}.WithSpace(7))
	batch.Add(4, ng.At(40, 41).WithZ(42), ng.Properties{}.WithSpace(8))
	batch.Follow(1, 4)
	second := tick(t, engine, &batch)
	c, _ := second.ChangeFor(1)
	equal(t, all(c.Entered(), c.EnteredPositions(), c.EnteredZ(), c.EnteredSpaces()),
		all([]uint64{4}, []ng.Position{{40, 41}}, []float32{42}, []uint32{8}))
	equal(t, all(c.Moved(), c.MovedPositions(), c.MovedZ(), c.MovedSpaces()),
		all([]uint64{2}, []ng.Position{{20, 21}}, []float32{22}, []uint32{0}))
	equal(t, all(c.Jumped(), c.JumpedPositions(), c.JumpedZ(), c.JumpedSpaces()),
		all([]uint64{3}, []ng.Position{{1, 1}}, []float32{0}, []uint32{7}))
	equal(t, []uint64{second.Leaves, second.Enters, second.Moves, second.Jumps}, []uint64{3, 1, 1, 1})

	second.Close()
	c, found := second.ChangeFor(1)
	equal(t, all(found, len(c.Entered()), len(c.Signals()), second.Len()), all(false, 0, 0, 0))
	fails(t, ng.ErrStopped, all(second.Targets())...)
}

func TestVisibleToLooksInEverySpaceUnlessGivenOne(t *testing.T) {
	engine := start(t, "")
	var batch ng.Batch
	batch.Add(3, ng.At(1, 1), ng.Properties{}.WithSpace(7))
	batch.Follow(1, 3)
	tick(t, engine, &batch)
	found := func(query ng.Query) []uint64 { return sorted(must(engine.Query(query)).IDs) }
	seen := ng.VisibleTo(1)
	equal(t, [][]uint64{found(seen), found(seen.InSpace(0).OnLayers(1)), found(seen.InSpace(7))}, [][]uint64{{2, 3}, {2}, {3}})
}

func TestKeysLeadToATicksTargets(t *testing.T) {
	engine := start(t, "view = { report_moves = true }")
	tick(t, engine, nil)
	var batch ng.Batch
	batch.Jump(2, ng.At(20, 21).WithZ(22), ng.Properties{})
	batch.Touch(2, 5)
	batch.Add(3, ng.At(30, 31), ng.Properties{}.WithView(ng.View{}))
	second := tick(t, engine, &batch)
	targets, byKey := must(second.Targets()), make([]ng.Target, second.KeyCount)
	for _, target := range targets {
		byKey[target.Key] = target
	}
	c, _ := second.ChangeFor(1)
	entered, moved := c.EnteredKeys()[0], c.MovedKeys()[0]
	equal(t, all(len(targets), c.JumpedKeys(), c.TouchedKeys()), all(2, []uint32{moved}, []uint32{moved}))
	equal(t, []ng.Target{byKey[entered], byKey[moved]}, []ng.Target{
		{ID: 3, Key: entered, Events: ng.Entered, Position: ng.Position{X: 30, Y: 31}},
		{ID: 2, Key: moved, Events: ng.Moved | ng.Jumped, TouchedFields: 5, Position: ng.Position{X: 20, Y: 21}, Z: 22},
	})
}

func TestWatchersInOneCellShareABroadcast(t *testing.T) {
	engine := start(t, "view = { report_moves = true }")
	tick(t, engine, nil)
	var batch ng.Batch
	batch.Move(1, 11, 11)
	batch.Move(2, 12, 12)
	broadcasts := must(tick(t, engine, &batch).Broadcasts())
	equal(t, all(len(broadcasts), sorted(broadcasts[0].Watchers()), sorted(broadcasts[0].Shared().Moved())),
		all(1, []uint64{1, 2}, []uint64{1, 2}))
}

func TestATickCountsStateSignalsAndCells(t *testing.T) {
	engine := start(t, "")
	var batch ng.Batch
	batch.Set(1, ng.Properties{}.WithTerrain(0))
	tick(t, engine, &batch)
	batch.Add(3, ng.At(450, 375), ng.Properties{}.WithTerrain(1).WithBandwidth(1))
	batch.Move(1, 110, 10)
	batch.Touch(1, 1)
	batch.Touch(2, 1)
	batch.SignalAt(9, 0, ng.At(0, 0), 1000)
	it := tick(t, engine, &batch)
	equal(t, []uint64{it.Touches, it.Signals, it.CellsLeft, it.CellsEntered, it.CellWaits.Waiting, it.FullLinks},
		[]uint64{2, 3, 1, 2, 3, 1})
}

func TestRejectionsSayWhichBatchTheyAreOf(t *testing.T) {
	engine := start(t, "")
	var batch ng.Batch
	batch.Label(70)
	batch.Remove(8)
	fails(t, nil, engine.Submit(&batch))
	batch.Remove(9)
	it := tick(t, engine, &batch)
	equal(t, all(it.EarlierRejections, it.OwnRejections), all(it.Rejected[:1], it.Rejected[1:]))
	equal(t, []uint64{it.Rejected[0].ID, it.Rejected[0].Label, it.Rejected[1].ID, it.Rejected[1].Label}, []uint64{8, 70, 9, 0})
}

func TestATickWithTooManyPairsIsRefused(t *testing.T) {
	var batch ng.Batch
	batch.Add(3, ng.At(1, 1), ng.Properties{}.WithView(ng.Radius(50)))
	fails(t, ng.ErrTooManyPairs, all(start(t, "engine = { max_pairs = 1 }").Tick(&batch))...)
}

func TestReadingATickAllocatesNothing(t *testing.T) {
	first, entered := tick(t, start(t, ""), nil), 0
	allocations := testing.AllocsPerRun(1, func() {
		for change := range first.Changes() {
			entered += len(change.Entered())
		}
	})
	equal(t, all(allocations, entered), all(0.0, 4))
}

func TestABatchIsEmptiedOnlyIfItWasTaken(t *testing.T) {
	engine := start(t, "engine = { max_events_per_tick = 1 }")
	var batch ng.Batch
	batch.Move(1, 11, 11)
	fails(t, ng.ErrTooManyEvents, all(engine.Tick(&batch))...)
	equal(t, batch.Len(), 0)

	batch.Remove(2)
	batch.Move(2, 11, 11)
	inline := must(ng.StartInline(must(ng.ParseConfig(world))))
	defer inline.Close()
	fails(t, ng.ErrUnsupported, inline.Submit(&batch))
	fails(t, nil, engine.TrySubmit(&batch))
	rejected := tick(t, engine, &batch).Rejected
	equal(t, all(len(rejected), rejected[0].Index, rejected[0].ID), all(1, 1, uint64(2)))
	fails(t, ng.ErrUnknownEntity, rejected[0].Err)

	batch.Add(3, ng.Place{}, ng.Properties{})
	fails(t, ng.ErrInvalidArgument, engine.Submit(&batch))
	equal(t, batch.Len(), 1)
}

func TestARefusedQuerySpoilsNoOther(t *testing.T) {
	answers := must(start(t, "").QueryBatch([]ng.Query{
		ng.Circle(0, 0, -1), ng.Circle(10, 10, 9).Except(1).WithHits(), ng.Nearest(0, 0, 1),
	}))
	fails(t, ng.ErrInvalidValue, answers[0].Err)
	equal(t, answers[1:], []ng.Answer{
		{IDs: []uint64{2}, Hits: []ng.Hit{{ID: 2, Position: ng.Position{X: 13, Y: 14}, Distance: 5}}},
		{IDs: []uint64{1}},
	})
}

func TestASubscriberLagsCatchesUpAndEnds(t *testing.T) {
	engine := start(t, "")
	ticks := must(engine.Subscribe(1))
	defer ticks.Close()
	soon, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	fails(t, context.DeadlineExceeded, all(ticks.Next(soon))...)

	for range 3 {
		tick(t, engine, nil)
	}
	equal(t, all(ticks.Next(context.Background()))[1], any(&ng.LagError{Missed: 2}))
	picture := must(engine.Picture())
	defer picture.Close()
	engine.Close()
	last := must(ticks.Next(context.Background()))
	defer last.Close()
	equal(t, []uint64{picture.Number, picture.Enters, last.Number}, []uint64{3, 2, 3})
	fails(t, ng.ErrStopped, all(ticks.Next(context.Background()))...)
}

func TestClosingStopsOtherGoroutines(t *testing.T) {
	for _, start := range starts {
		engine := must(start(must(ng.ParseConfig(world))))
		var running, done sync.WaitGroup
		for range 4 {
			running.Add(1)
			done.Add(1)
			go func() {
				defer done.Done()
				_, err := engine.Apply(nil)
				for running.Done(); err == nil; runtime.GC() {
					_, err = engine.Apply(nil)
				}
				fails(t, ng.ErrStopped, err)
			}()
		}
		running.Wait()
		fails(t, nil, errors.Join(engine.Close(), engine.Close()))
		done.Wait()
	}
}

func TestASnapshotCarriesTheWorldOver(t *testing.T) {
	engine, path := start(t, ""), filepath.Join(t.TempDir(), "world")
	tick(t, engine, nil)
	taken := must(engine.Snapshot())
	fails(t, nil, taken.Save(path))
	loaded, parsed := must(ng.LoadSnapshot(path)), must(ng.ParseSnapshot(must(taken.MarshalBinary())))
	config := must(taken.Config())
	taken.Close()
	for _, restored := range []*ng.Engine{must(ng.Restore(config, loaded)), must(ng.RestoreInline(config, parsed))} {
		var batch ng.Batch
		batch.Remove(2)
		next := tick(t, restored, &batch)
		equal(t, []uint64{loaded.Tick(), next.Number, next.Leaves}, []uint64{1, 2, 2})
		restored.Close()
	}
	fails(t, ng.ErrStopped, all(ng.Restore(config, taken))...)
	fails(t, ng.ErrSnapshot, all(ng.ParseSnapshot(nil))...)
}

func TestASnapshotIsListedAndRetuned(t *testing.T) {
	engine := start(t, "")
	var batch ng.Batch
	batch.Add(3, ng.At(90, 10), ng.Properties{}.WithEnterBudget(1))
	tick(t, engine, &batch)
	batch.Follow(1, 2)
	batch.Hide(3, 2)
	batch.AttachCarried(2, 1)
	batch.LinkRooms(4, 6, 5)
	batch.Join(1, 70, ng.Seen)
	batch.Join(2, 70, ng.Sees|ng.Scouts)
	must(engine.Apply(&batch))
	taken := must(engine.Snapshot())
	defer taken.Close()
	listing := must(taken.List())
	slices.SortFunc(listing.Entities, func(a, b ng.Entity) int { return int(a.ID) - int(b.ID) })
	slices.SortFunc(listing.Members, func(a, b ng.Member) int { return int(a.ID) - int(b.ID) })
	equal(t, listing, ng.Listing{
		Entities: must(engine.GetBatch([]uint64{1, 2, 3})),
		Follows:  []ng.Pair{{1, 2}}, Hides: []ng.Pair{{3, 2}}, Parents: []ng.Pair{{2, 1}}, WaitingEnters: []ng.Pair{{3, 1}},
		Members: []ng.Member{{1, 70, ng.Seen}, {2, 70, ng.Sees | ng.Scouts}},
		Carried: []uint64{2}, RoomLinks: []ng.RoomLink{{4, 5, 6}},
	})

	finer := must(ng.Restore(must(ng.ParseConfig(strings.Replace(world, "cells_x = 5", "cells_x = 50", 1))), taken))
	defer finer.Close()
	change, _ := tick(t, finer, nil).ChangeFor(1)
	equal(t, change.Left(), []uint64{3})
}

func TestGeometryStatsAndDumps(t *testing.T) {
	config, engine := must(ng.ParseConfig(world)), start(t, "engine = { bands = 2 }")
	equal(t, config.Grid(), ng.Grid{Bounds: ng.Bounds{Max: ng.Position{X: 500, Y: 400}}, CellsX: 5, CellsY: 8, CellWidth: 100, CellHeight: 50})
	equal(t, all(must(config.GidAt(150, 75)), must(config.Neighbours(0))), all(uint32(6), []uint32{0, 1, 5, 6}))
	tick(t, engine, nil)
	stats := must(engine.Stats())
	equal(t, all(stats.Tick, stats.Entities, len(stats.Bands), stats.Bands[1].EndRow), all(uint64(1), 2, 2, uint32(8)))
	equal(t, must(engine.Dump()).Cells, []ng.CellDump{{Bounds: must(config.CellBounds(0)), Members: []uint64{1, 2}}})
	equal(t, must(engine.DumpCell(ng.InCell(1), 3)).String(), "cell 1 of space 3: x 100..200, y 0..50, members []")
}

func TestWhyNamesTheRuleAndItsFigures(t *testing.T) {
	engine := start(t, "")
	var batch ng.Batch
	batch.Set(1, ng.Properties{}.WithView(ng.Radius(4)))
	batch.Join(1, 77, ng.Seen)
	batch.Join(2, 77, ng.Sees)
	tick(t, engine, &batch)
	far, mate := must(engine.Why(1, 2)), must(engine.Why(2, 1))
	equal(t, all(far.Sees, far.Because, far.Distance, *far.Bound, far.Group == nil), all(false, "distance", float32(5), float32(4), true))
	equal(t, all(mate.Sees, mate.Because, *mate.Group), all(true, "group", uint64(77)))
	fails(t, ng.ErrUnknownEntity, all(engine.Why(1, 9))...)
}

func TestARecordingIsWrittenOrSaysWhyNot(t *testing.T) {
	engine, folder := start(t, ""), t.TempDir()
	whole, cut := must(engine.Record(folder+"/whole", 1<<20)), must(engine.Record(folder+"/cut", 10))
	tick(t, engine, nil)
	fails(t, nil, all(whole.Check())...)
	fails(t, nil, errors.Join(whole.Close(), whole.Close()))
	fails(t, ng.ErrRecording, cut.Close())
	equal(t, must(os.Stat(folder+"/whole")).Size() > 10, true)
	fails(t, ng.ErrRecording, all(engine.Record(folder+"/absent/file", 1<<20))...)
}

func TestBadArgumentsAreErrors(t *testing.T) {
	fails(t, ng.ErrInvalidArgument, all(ng.Start(nil))...)
	fails(t, ng.ErrInvalidArgument, all(ng.Restore(must(ng.ParseConfig(world)), nil))...)
	fails(t, ng.ErrInvalidArgument, all(new(ng.Engine).Tick(nil))...)
	fails(t, ng.ErrConfig, all(ng.ParseConfig(world+"bends = 2"))...)
	fails(t, ng.ErrInvalidArgument, all(ng.ParseConfig(world+"\x00"))...)
	fails(t, ng.ErrInvalidArgument, ng.ServeMetrics("9464"))
}

func TestTheLogReachesALogger(t *testing.T) {
	engine := start(t, "")
	var log bytes.Buffer
	fails(t, nil, ng.SetLogger(slog.New(slog.NewTextHandler(&log, nil))))
	must(engine.Subscribe(1 << 20)).Close()
	fails(t, nil, ng.SetLogger(nil))
	must(engine.Subscribe(1 << 20)).Close()
	equal(t, strings.Count(log.String(), `level=WARN msg="a subscription asked to buffer 1048576 ticks`), 1)
}
