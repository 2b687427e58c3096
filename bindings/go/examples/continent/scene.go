package main

import (
	"cmp"
	"slices"

	"ninegrid"
)

// This is the scene of src/bin/ninegrid/load/game.rs, with seed 0.
const world = `
world = { min_x = 0, max_x = 10000, cells_x = 100, min_y = 0, max_y = 10000, cells_y = 100 }
[view]
radius_margin = 5
tiers = [{ beyond = 30, every = 2 }, { beyond = 60, every = 4 }]
report_moves = true
report_watched = true
`

const side = 10_000

type kind uint8

const (
	player kind = iota
	monster
	hunter
	boss
)

var (
	still      = ninegrid.Properties{}.WithView(ninegrid.View{}).WithLayers(2).WithSees(1).WithWakes(false)
	properties = [...]ninegrid.Properties{
		player:  ninegrid.Properties{}.WithView(ninegrid.Radius(100)).WithLimit(100).WithSees(3),
		monster: still,
		hunter:  still.WithView(ninegrid.Radius(20)),
		boss:    still.WithBeacon(ninegrid.Within(1000)),
	}
)

// Entities of one kind that stay in one square.
type group struct {
	kind        kind
	count, side uint64
	corner      [2]uint64
}

func groups() []group {
	all := []group{{kind: player, count: 12_000, side: side}, {kind: monster, count: 80_000, side: side}}
	for town := range uint64(5) {
		crowd := group{player, 1500, 500, [2]uint64{mix(2*town) % (side - 500), mix(2*town+1) % (side - 500)}}
		if town == 4 {
			crowd.count, crowd.side = 2000, 300
		}
		all = append(all, crowd)
	}
	return append(all, group{kind: boss, count: 5, side: side})
}

type op uint8

const (
	move op = iota
	add
	remove
	follow
)

type command struct {
	op   op
	kind kind
	x, y float32
	id   uint64
	// A follow's target. For the others, what they are shuffled by.
	other uint64
}

// commands gives those of one step. Step 0 adds everyone and forms the parties.
func commands(step uint64) []command {
	var shuffled, follows []command
	var first uint64
	for _, g := range groups() {
		hash := func(n, life, field uint64) uint64 { return mix(8*(first+n+life<<24) + field) }
		for n := range g.count {
			inParty := g.kind == player && n%10 < 5
			life := func(step uint64) uint64 {
				if g.kind == player && !inParty {
					return (n/10 + step) / 250
				}
				return 0
			}
			moves := g.kind == boss || (g.kind == player) == (n%5 != 0)
			along := func(axis uint64) float32 {
				phase, period := int64(hash(n, life(step), axis)%(16*g.side)), int64(32*g.side)
				if moves {
					phase += (int64(hash(n, life(step), 2+axis)%17) - 8) * int64(step)
				}
				phase = (phase%period + period) % period
				return float32(16*int64(g.corner[axis])+min(phase, period-1-phase)) / 16
			}
			it := command{move, g.kind, along(0), along(1), hash(n, life(step), 4), mix((first + n) ^ mix(step))}
			if g.kind == monster && n%10 == 0 {
				it.kind = hunter
			}
			if step == 0 {
				it.op = add
			} else if life(step-1) != life(step) {
				shuffled = append(shuffled, command{op: remove, id: hash(n, life(step-1), 4), other: it.other})
				it.op = add
			}
			if moves || it.op == add {
				shuffled = append(shuffled, it)
			}
			for mate := n - n%10; step == 0 && inParty && mate%10 < 5; mate++ {
				if mate != n {
					follows = append(follows, command{op: follow, id: it.id, other: hash(mate, 0, 4)})
				}
			}
		}
		first += g.count
	}
	slices.SortStableFunc(shuffled, func(a, b command) int { return cmp.Compare(a.other, b.other) })
	return append(shuffled, follows...)
}

// mix is one step of SplitMix64.
func mix(z uint64) uint64 {
	z += 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
