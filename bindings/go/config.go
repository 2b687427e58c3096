package ninegrid

// #include <ninegrid.h>
import "C"

import "slices"

// A Position is a point on the map.
type Position struct{ X, Y float32 }

func positionOf(at C.NinegridPosition) Position { return Position{float32(at.x), float32(at.y)} }

func (p Position) toC() C.NinegridPosition {
	return C.NinegridPosition{x: C.float(p.X), y: C.float(p.Y)}
}

// Bounds is a half-open rectangle.
type Bounds struct{ Min, Max Position }

func boundsOf(it C.NinegridBounds) Bounds { return Bounds{positionOf(it.min), positionOf(it.max)} }

// A Grid says how a world is cut into cells. A cell's gid is row*CellsX + column.
type Grid struct {
	Bounds                Bounds
	CellsX, CellsY        uint32
	CellWidth, CellHeight float32
}

// A Config is a world and how to run it. It is safe for concurrent use, and needs no closing.
type Config struct {
	native *handle[*C.NinegridConfig]
	grid   Grid
}

// ParseConfig reads a config from TOML text.
func ParseConfig(toml string) (*Config, error) {
	var out *C.NinegridConfig
	err := callWithText(toml, func(toml *C.char, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_config_parse(toml, &out, e)
	})
	return newConfig(out, err)
}

// LoadConfig reads a config from a TOML file.
func LoadConfig(path string) (*Config, error) {
	var out *C.NinegridConfig
	err := callWithText(path, func(path *C.char, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_config_load(path, &out, e)
	})
	return newConfig(out, err)
}

func newConfig(pointer *C.NinegridConfig, err error) (*Config, error) {
	if err != nil {
		return nil, err
	}
	var it C.NinegridGrid
	C.ninegrid_config_grid(pointer, &it, nil)
	return &Config{
		newHandle(pointer, func(it *C.NinegridConfig) { C.ninegrid_config_free(it) }),
		Grid{boundsOf(it.bounds), uint32(it.cells_x), uint32(it.cells_y), float32(it.cell_width), float32(it.cell_height)},
	}, nil
}

// Grid is the world's geometry.
func (c *Config) Grid() Grid { return c.grid }

// GidAt gives the cell that holds a position, or [ErrOutOfBounds].
func (c *Config) GidAt(x, y float32) (uint32, error) {
	var gid C.uint32_t
	err := c.native.call(func(config *C.NinegridConfig, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_gid_at(config, C.float(x), C.float(y), &gid, e)
	})
	return uint32(gid), err
}

// CellBounds gives the bounds of a cell, or [ErrUnknownCell].
func (c *Config) CellBounds(gid uint32) (Bounds, error) {
	var out C.NinegridBounds
	err := c.native.call(func(config *C.NinegridConfig, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_cell_bounds(config, C.uint32_t(gid), &out, e)
	})
	return boundsOf(out), err
}

// Neighbours gives the cells of a cell's nine-grid in rising order, or [ErrUnknownCell].
func (c *Config) Neighbours(gid uint32) ([]uint32, error) {
	var out C.NinegridNeighbours
	err := c.native.call(func(config *C.NinegridConfig, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_neighbours(config, C.uint32_t(gid), &out, e)
	})
	return slices.Clone(borrow[uint32](&out.gids[0], C.size_t(out.gid_count))), err
}
