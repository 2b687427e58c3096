// Package zinx is the AOIManager of the Zinx MMO tutorial, on a ninegrid engine.
//
// A server moves over by importing it in place of its own aoi.go and grid.go. Where the tutorial's
// methods return nothing, these return an error, which a caller may go on ignoring. Nothing crashes
// on a place outside the map: it has gid -1, no grids and no players.
package zinx

import (
	"fmt"
	"log"
	"math"
	"sync"

	"ninegrid"
)

// The tutorial's map.
const (
	AOI_MIN_X  int = 85
	AOI_MAX_X  int = 410
	AOI_CNTS_X int = 10
	AOI_MIN_Y  int = 75
	AOI_MAX_Y  int = 400
	AOI_CNTS_Y int = 20
)

// An AOIManager knows which players are in which grid. It is safe for concurrent use.
type AOIManager struct {
	MinX, MaxX, CntsX int
	MinY, MaxY, CntsY int

	config *ninegrid.Config
	engine *ninegrid.Engine
	err    error
	// Guards what follows.
	writing sync.Mutex
	batch   ninegrid.Batch
	writes  int
}

// An engine forgets a removed entity at its next tick, and the tutorial has none.
const writesPerTick = 1024

// NewAOIManager cuts a map into cntsX by cntsY grids. If that is impossible, it logs why and gives
// a map with no grids, whose [AOIManager.Err] says the same.
func NewAOIManager(minX, maxX, cntsX, minY, maxY, cntsY int) *AOIManager {
	config, err := ninegrid.ParseConfig(fmt.Sprintf(
		"world = { min_x = %d, max_x = %d, cells_x = %d, min_y = %d, max_y = %d, cells_y = %d }",
		minX, maxX, cntsX, minY, maxY, cntsY))
	var engine *ninegrid.Engine
	if err == nil {
		engine, err = ninegrid.StartInline(config)
	}
	if err != nil {
		// The tutorial's code looks for no error.
		log.Print(err)
		config, engine = new(ninegrid.Config), new(ninegrid.Engine)
	}
	return &AOIManager{
		MinX: minX, MaxX: maxX, CntsX: cntsX, MinY: minY, MaxY: maxY, CntsY: cntsY,
		config: config, engine: engine, err: err,
	}
}

// Err says why the map is impossible, or is nil.
func (m *AOIManager) Err() error { return m.err }

// Close frees the engine now. Otherwise the garbage collector does.
func (m *AOIManager) Close() error { return m.engine.Close() }

// GridWidth is a grid's size along x, rounded down. The grids themselves have the exact size.
func (m *AOIManager) GridWidth() int { return (m.MaxX - m.MinX) / max(m.CntsX, 1) }

// GridHeight is a grid's size along y, rounded down.
func (m *AOIManager) GridHeight() int { return (m.MaxY - m.MinY) / max(m.CntsY, 1) }

// GetGidByPos is the grid that holds a position, or -1 outside the map.
func (m *AOIManager) GetGidByPos(x, y float32) int {
	gid, err := m.config.GidAt(x, y)
	if err != nil {
		return -1
	}
	return int(gid)
}

// GetSurroundGridsByGid is a grid and its neighbours, in rising order of gid.
func (m *AOIManager) GetSurroundGridsByGid(gID int) (grids []*Grid) {
	gids, _ := m.config.Neighbours(gidOf(gID))
	for _, gid := range gids {
		it, _ := m.config.CellBounds(gid)
		grids = append(grids, &Grid{int(gid), ceil(it.Min.X), ceil(it.Max.X), ceil(it.Min.Y), ceil(it.Max.Y), m})
	}
	return grids
}

// GetPidsByGid is the players in a grid.
func (m *AOIManager) GetPidsByGid(gID int) []int {
	return m.find(ninegrid.Cell(ninegrid.InCell(gidOf(gID))))
}

// GetPidsByPos is the players in the nine-grid of a position.
func (m *AOIManager) GetPidsByPos(x, y float32) []int {
	return m.find(ninegrid.NineGrid(ninegrid.At(x, y)))
}

// AddPidToGrid puts a player in a grid. One that is in another grid leaves that.
func (m *AOIManager) AddPidToGrid(pID, gID int) error { return m.put(pID, ninegrid.InCell(gidOf(gID))) }

// AddToGridByPos puts a player in the grid of a position. One that is in another grid leaves that.
func (m *AOIManager) AddToGridByPos(pID int, x, y float32) error {
	return m.put(pID, ninegrid.At(x, y))
}

// RemovePidFromGrid removes a player if it is in that grid.
func (m *AOIManager) RemovePidFromGrid(pID, gID int) error {
	return m.remove(pID, ninegrid.InCell(gidOf(gID)))
}

// RemoveFromGridByPos removes a player if it is in the grid of that position.
func (m *AOIManager) RemoveFromGridByPos(pID int, x, y float32) error {
	return m.remove(pID, ninegrid.At(x, y))
}

// String lists the map's bounds and its occupied grids.
func (m *AOIManager) String() string { return describe(m.engine.Dump()) }

func (m *AOIManager) find(query ninegrid.Query) (playerIDs []int) {
	answer, _ := m.engine.Query(query)
	for _, id := range answer.IDs {
		playerIDs = append(playerIDs, int(id))
	}
	return playerIDs
}

func (m *AOIManager) put(pID int, place ninegrid.Place) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if _, err := m.engine.Get(uint64(pID)); err == nil {
		m.batch.MoveTo(uint64(pID), place)
	} else {
		m.batch.Add(uint64(pID), place, ninegrid.Properties{}.WithView(ninegrid.View{}))
	}
	return m.apply()
}

func (m *AOIManager) remove(pID int, place ninegrid.Place) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.batch.RemoveAt(uint64(pID), place)
	return m.apply()
}

func (m *AOIManager) apply() error {
	defer m.batch.Reset()
	if m.err != nil {
		return m.err
	}
	rejected, err := m.engine.Apply(&m.batch)
	if len(rejected) > 0 {
		return rejected[0].Err
	}
	if m.writes++; err != nil || m.writes%writesPerTick != 0 {
		return err
	}
	tick, err := m.engine.Tick(nil)
	if err != nil {
		return err
	}
	return tick.Close()
}

// A Grid is one cell of the map. It holds the whole coordinates from Min up to, but not including, Max.
type Grid struct {
	GID, MinX, MaxX, MinY, MaxY int

	manager *AOIManager
}

// Add is [AOIManager.AddPidToGrid].
func (g *Grid) Add(playerID int) error { return g.manager.AddPidToGrid(playerID, g.GID) }

// Remove is [AOIManager.RemovePidFromGrid].
func (g *Grid) Remove(playerID int) error { return g.manager.RemovePidFromGrid(playerID, g.GID) }

// GetPlayerIDs is the players in it now.
func (g *Grid) GetPlayerIDs() []int { return g.manager.GetPidsByGid(g.GID) }

// GetPlyerIDs is [Grid.GetPlayerIDs], as the tutorial spells it.
func (g *Grid) GetPlyerIDs() []int { return g.GetPlayerIDs() }

// String gives its exact bounds and its players.
func (g *Grid) String() string {
	return describe(g.manager.engine.DumpCell(ninegrid.InCell(gidOf(g.GID)), 0))
}

func describe(dump ninegrid.Dump, err error) string {
	if err != nil {
		return err.Error()
	}
	return dump.String()
}

// gidOf keeps an int that is no gid from wrapping round to one.
func gidOf(gID int) uint32 { return uint32(min(uint64(gID), math.MaxUint32)) }

func ceil(edge float32) int { return int(math.Ceil(float64(edge))) }
