using Ninegrid.Interop;
using static Ninegrid.Interop.Native;

namespace Ninegrid;

/// <summary>A world and how to run it. It is thread-safe, and needs no disposing.</summary>
public sealed unsafe class Config
{
    private readonly ConfigHandle handle;

    internal Config(ConfigHandle handle)
    {
        Check(ninegrid_config_grid(handle, out var grid, out var error), error);
        (this.handle, Grid) = (handle, grid);
    }

    public Grid Grid { get; }

    public static Config Parse(string toml)
    {
        CheckHeader();
        Check(ninegrid_config_parse(Utf8(toml, nameof(toml)), out var config, out var error), error);
        return new(config);
    }

    /// <summary>Reads a TOML file.</summary>
    public static Config Load(string path)
    {
        CheckHeader();
        Check(ninegrid_config_load(Utf8(path, nameof(path)), out var config, out var error), error);
        return new(config);
    }

    /// <summary>The cell that holds a position, or null if none does.</summary>
    public uint? GidAt(float x, float y) => ninegrid_gid_at(handle, x, y, out var gid, out _) == Ok ? gid : null;

    public Bounds CellBounds(uint gid)
    {
        Check(ninegrid_cell_bounds(handle, gid, out var bounds, out var error), error);
        return bounds;
    }

    /// <summary>The cells of a cell's nine-grid, in rising order.</summary>
    public uint[] Neighbours(uint gid)
    {
        NativeNeighbours cells;
        Check(ninegrid_neighbours(handle, gid, &cells, out var error), error);
        return Borrow(cells.Gids, cells.GidCount).ToArray();
    }

    internal static ConfigHandle HandleOf(Config config) => config?.handle ?? throw new ArgumentNullException(nameof(config));
}
