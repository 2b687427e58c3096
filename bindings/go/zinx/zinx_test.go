package zinx

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"ninegrid"
)

func tutorialMap(t *testing.T) *AOIManager {
	m := NewAOIManager(AOI_MIN_X, AOI_MAX_X, AOI_CNTS_X, AOI_MIN_Y, AOI_MAX_Y, AOI_CNTS_Y)
	t.Cleanup(func() { m.Close() })
	return m
}

func same(t *testing.T, got []int, want ...int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func sorted(ids []int) []int { return slices.Sorted(slices.Values(ids)) }

func TestGeometry(t *testing.T) {
	m := tutorialMap(t)
	same(t, []int{m.GridWidth(), m.GridHeight()}, 32, 16)
	same(t, []int{m.GetGidByPos(405, 100), m.GetGIDByPos(100, 395), m.GetGidByPos(84, 100)}, 19, 190, -1)
	var gids []int
	grids := m.GetSurroundGridsByGid(19)
	for _, grid := range grids {
		gids = append(gids, grid.GID)
	}
	same(t, gids, 8, 9, 18, 19, 28, 29)
	same(t, []int{grids[3].MinX, grids[3].MaxX, grids[3].MinY, grids[3].MaxY}, 378, 410, 92, 108)
}

func TestPlayersComeAndGo(t *testing.T) {
	m := tutorialMap(t)
	m.AddToGridByPos(1, 405, 100)
	m.AddPidToGrid(-2, 18)
	m.AddPidToGrid(3, 190)
	same(t, sorted(m.GetPIDsByPos(400, 100)), -2, 1)
	grid := m.GetSurroundGridsByGid(19)[3]
	if got := grid.String(); got != "cell 19: x 377.5..410, y 91.25..107.5, members [1]" {
		t.Error(got)
	}

	// A move that adds before it removes.
	grid.Add(3)
	if err := m.RemovePidFromGrid(3, 190); !errors.Is(err, ninegrid.ErrWrongCell) {
		t.Error(err)
	}
	same(t, m.GetPidsByGid(190))
	same(t, sorted(grid.GetPlyerIDs()), 1, 3)

	m.RemoveFromGridByPos(1, 400, 95)
	grid.Remove(3)
	same(t, m.GetPidsByPos(400, 100), -2)
}

func TestTheSpellingsSince2021(t *testing.T) {
	m := tutorialMap(t)
	m.AddToGrIDByPos(1, 405, 100)
	m.AddPIDToGrID(2, 18)
	var grid *GrID = m.GetSurroundGrIDsByGID(19)[3]
	same(t, grid.GetPlyerIDs(), 1)
	same(t, m.GetPIDsByGID(18), 2)
	if err := errors.Join(m.RemoveFromGrIDByPos(1, 405, 100), m.RemovePIDFromGrID(2, 18)); err != nil {
		t.Error(err)
	}
	same(t, m.GetPIDsByPos(405, 100))
}

func TestNothingCrashesOutsideTheMap(t *testing.T) {
	m := tutorialMap(t)
	m.AddPidToGrid(1, 0)
	for _, gid := range []int{-1, 200, 1 << 32} {
		same(t, m.GetPidsByGid(gid))
		if err := m.AddPidToGrid(1, gid); !errors.Is(err, ninegrid.ErrUnknownCell) || m.GetSurroundGridsByGid(gid) != nil {
			t.Error(gid, err)
		}
	}
	same(t, m.GetPidsByPos(0, 0))
	same(t, m.GetPidsByGid(0), 1)
}

func TestAnImpossibleMapHasNoGrids(t *testing.T) {
	m := NewAOIManager(0, 100, 0, 0, 100, 5)
	defer m.Close()
	if !errors.Is(m.Err(), ninegrid.ErrConfig) || m.AddToGridByPos(1, 5, 5) != m.Err() {
		t.Error(m.Err())
	}
	same(t, []int{m.GetGidByPos(5, 5), len(m.GetSurroundGridsByGid(0)), len(m.GetPidsByPos(5, 5)), m.GridWidth()}, -1, 0, 0, 100)
}

func TestEachConnectionMovesItsOwnPlayer(t *testing.T) {
	m := tutorialMap(t)
	var connections sync.WaitGroup
	for pid := range 4 {
		connections.Add(1)
		go func() {
			defer connections.Done()
			m.AddPidToGrid(pid, 0)
			for gid := range 199 {
				if err := errors.Join(m.RemovePidFromGrid(pid, gid), m.AddPidToGrid(pid, gid+1)); err != nil {
					t.Error(err)
				}
			}
		}()
	}
	connections.Wait()
	same(t, sorted(m.GetPidsByGid(199)), 0, 1, 2, 3)
	if stats, _ := m.engine.Stats(); stats.Tick != 1 {
		t.Errorf("%d writes made %d ticks", m.writes, stats.Tick)
	}
}
