namespace Ninegrid.Interop;

// Unity's IL2CPP lets native code call only a static method that has an attribute of this name.
[AttributeUsage(AttributeTargets.Method)]
internal sealed class MonoPInvokeCallbackAttribute(Type delegateType) : Attribute
{
    public Type DelegateType { get; } = delegateType;
}
