namespace System.Runtime.CompilerServices;

// The compiler needs this for records and init, and .NET Standard lacks it.
internal static class IsExternalInit;
