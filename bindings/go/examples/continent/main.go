// Plays the load test's continent, and prints its digests and tick time as `ninegrid load --json` does.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"ninegrid"
)

func main() {
	ticks := flag.Uint64("ticks", 10, "how many ticks to time")
	flag.Parse()
	if err := run(max(*ticks, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(ticks uint64) error {
	config, err := ninegrid.ParseConfig(world)
	if err != nil {
		return err
	}
	engine, err := ninegrid.Start(config)
	if err != nil {
		return err
	}
	defer engine.Close()

	var batch ninegrid.Batch
	var total tally
	var ms []float64
	for step := range ticks + 1 {
		ready := commands(step)
		started := time.Now()
		fill(&batch, ready)
		tick, err := engine.Tick(&batch)
		if err != nil {
			return err
		}
		sink += read(tick)
		if step > 0 {
			ms = append(ms, time.Since(started).Seconds()*1e3)
			total.add(step, tick)
		}
		tick.Close()
	}
	slices.Sort(ms)
	fmt.Printf(`{"enters":%d,"leaves":%d,"moves":%d,"digest":"%016x","detail_digest":"%016x",`,
		total.enters, total.leaves, total.moves, total.digest, total.detailDigest)
	fmt.Printf(`"tick_ms":{"p50":%.3f,"p99":%.3f}}`+"\n", ms[len(ms)/2], ms[len(ms)*99/100])
	return nil
}

func fill(batch *ninegrid.Batch, commands []command) {
	for i := range commands {
		switch it := &commands[i]; it.op {
		case move:
			batch.Move(it.id, it.x, it.y)
		case add:
			batch.Add(it.id, ninegrid.At(it.x, it.y), properties[it.kind])
		case remove:
			batch.Remove(it.id)
		case follow:
			batch.Follow(it.id, it.other)
		}
	}
}

// Keeps the compiler from leaving the reading out.
var sink uint64

// read touches every id and position once, as a server that sends them on must.
func read(tick *ninegrid.Tick) uint64 {
	sum := sumIDs(tick.Unwatched) + sumIDs(tick.Watched)
	for i := range tick.Len() {
		change := tick.Change(i)
		sum += change.Watcher() + sumIDs(change.Left()) +
			sumPlaced(change.Entered(), change.EnteredPositions()) +
			sumPlaced(change.Moved(), change.MovedPositions())
	}
	return sum
}

func sumIDs(ids []uint64) (sum uint64) {
	for _, id := range ids {
		sum += id
	}
	return sum
}

func sumPlaced(ids []uint64, positions []ninegrid.Position) (sum uint64) {
	for i, at := range positions[:len(ids)] {
		sum += ids[i] + bits(at)
	}
	return sum
}

func bits(at ninegrid.Position) uint64 {
	return uint64(math.Float32bits(at.Y))<<32 | uint64(math.Float32bits(at.X))
}

// docs/load-test.md defines the digests.
type tally struct{ enters, leaves, moves, digest, detailDigest uint64 }

func (t *tally) add(step uint64, tick *ninegrid.Tick) {
	t.enters, t.leaves, t.moves = t.enters+tick.Enters, t.leaves+tick.Leaves, t.moves+tick.Moves
	detail := func(kind, watcher, target, at uint64) {
		t.detailDigest += mix(mix(mix(mix(4*step+kind)^watcher)^target) ^ at)
	}
	for change := range tick.Changes() {
		watcher := change.Watcher()
		for i, id := range change.Entered() {
			t.digest += mix(mix(mix(2*step)^watcher) ^ id)
			detail(0, watcher, id, bits(change.EnteredPositions()[i]))
		}
		for _, id := range change.Left() {
			t.digest += mix(mix(mix(2*step+1)^watcher) ^ id)
		}
		for i, id := range change.Moved() {
			detail(1, watcher, id, bits(change.MovedPositions()[i]))
		}
	}
	for _, id := range tick.Unwatched {
		detail(2, 0, id, 0)
	}
	for _, id := range tick.Watched {
		detail(3, 0, id, 0)
	}
}
