using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>A point on the map.</summary>
public readonly record struct Position(float X, float Y);

/// <summary>A half-open rectangle.</summary>
public readonly record struct Bounds(Position Min, Position Max);

/// <summary>How a world is cut into cells. A cell's gid is <c>row * CellsX + column</c>.</summary>
public readonly record struct Grid(Bounds Bounds, uint CellsX, uint CellsY, float CellWidth, float CellHeight);

/// <summary>A position or a cell, perhaps with a height. The default is none.</summary>
public readonly record struct Place
{
    internal NativePlace Flat { get; private init; }

    /// <summary>An entity that is given a place without a height keeps its own.</summary>
    public float? Z { get; init; }

    public static Place At(float x, float y, float? z = null) =>
        new() { Flat = new() { Kind = NINEGRID_PLACE_POSITION, X = x, Y = y }, Z = z };

    /// <summary>An entity put in a cell stands at its centre.</summary>
    public static Place InCell(uint gid) => new() { Flat = new() { Kind = NINEGRID_PLACE_CELL, Gid = gid } };

    public static implicit operator Place(Position at) => At(at.X, at.Y);
}
