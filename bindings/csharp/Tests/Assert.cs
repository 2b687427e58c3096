using Ninegrid;

static class Assert
{
    public static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual)) throw new($"got {actual}, not {expected}");
    }

    public static void Items<T>(T[] expected, ReadOnlySpan<T> actual)
    {
        if (!actual.SequenceEqual(expected))
            throw new($"got\n{string.Join('\n', actual.ToArray())}\nnot\n{string.Join('\n', expected)}");
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try { action(); }
        catch (T thrown) { return thrown; }
        throw new($"no {typeof(T).Name} was thrown");
    }

    public static void Fails(ErrorCode code, Action action) => Equal(code, Throws<NinegridException>(action).Code);
}
