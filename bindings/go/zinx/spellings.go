package zinx

// The tutorial has spelled its names in two ways. Those of its editions since 2021 are here.

// GrID is [Grid].
type GrID = Grid

// GetGIDByPos is [AOIManager.GetGidByPos].
func (m *AOIManager) GetGIDByPos(x, y float32) int {
	return m.GetGidByPos(x, y)
}

// GetSurroundGrIDsByGID is [AOIManager.GetSurroundGridsByGid].
func (m *AOIManager) GetSurroundGrIDsByGID(gID int) []*GrID {
	return m.GetSurroundGridsByGid(gID)
}

// GetPIDsByGID is [AOIManager.GetPidsByGid].
func (m *AOIManager) GetPIDsByGID(gID int) []int {
	return m.GetPidsByGid(gID)
}

// GetPIDsByPos is [AOIManager.GetPidsByPos].
func (m *AOIManager) GetPIDsByPos(x, y float32) []int {
	return m.GetPidsByPos(x, y)
}

// AddPIDToGrID is [AOIManager.AddPidToGrid].
func (m *AOIManager) AddPIDToGrID(pID, gID int) error {
	return m.AddPidToGrid(pID, gID)
}

// AddToGrIDByPos is [AOIManager.AddToGridByPos].
func (m *AOIManager) AddToGrIDByPos(pID int, x, y float32) error {
	return m.AddToGridByPos(pID, x, y)
}

// RemovePIDFromGrID is [AOIManager.RemovePidFromGrid].
func (m *AOIManager) RemovePIDFromGrID(pID, gID int) error {
	return m.RemovePidFromGrid(pID, gID)
}

// RemoveFromGrIDByPos is [AOIManager.RemoveFromGridByPos].
func (m *AOIManager) RemoveFromGrIDByPos(pID int, x, y float32) error {
	return m.RemoveFromGridByPos(pID, x, y)
}
