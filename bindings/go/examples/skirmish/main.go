// A player runs past a monster, and then off the map.
package main

import (
	"fmt"
	"log"

	"ninegrid"
)

const world = `
world = { min_x = 0, max_x = 1000, cells_x = 10, min_y = 0, max_y = 1000, cells_y = 10 }
view = { report_moves = true }
`

const player, monster = 1, 100

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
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
	batch.Add(player, ninegrid.At(50, 50), ninegrid.Properties{}.WithView(ninegrid.Radius(80)))
	batch.Add(monster, ninegrid.At(200, 60), ninegrid.Properties{}.WithView(ninegrid.View{}))
	for step, x := range []float32{150, 220, 450, 1200} {
		batch.Move(player, x, 50)
		batch.Move(monster, 200, 60+float32(step))
		tick, err := engine.Tick(&batch)
		if err != nil {
			return err
		}
		send(tick)
		tick.Close()
	}
	return nil
}

func send(tick *ninegrid.Tick) {
	for change := range tick.Changes() {
		for _, id := range change.Left() {
			fmt.Printf("tick %d: %d loses %d\n", tick.Number, change.Watcher(), id)
		}
		for i, at := range change.EnteredPositions() {
			fmt.Printf("tick %d: %d sees %d at %g, %g\n", tick.Number, change.Watcher(), change.Entered()[i], at.X, at.Y)
		}
		for i, at := range change.MovedPositions() {
			fmt.Printf("tick %d: %d tracks %d at %g, %g\n", tick.Number, change.Watcher(), change.Moved()[i], at.X, at.Y)
		}
	}
	for _, rejected := range tick.Rejected {
		fmt.Printf("tick %d: rejected: %s\n", tick.Number, rejected.Err.Message)
	}
}
