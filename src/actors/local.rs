//! Makes any type a ractor message, whichever of ractor's features the host turns on.

/// A message that never leaves the process.
pub(super) struct Local<T>(pub T);

/// Without its `cluster` feature ractor takes any type as a message, and `impl Message` conflicts.
/// With it, ractor asks for its trait of this name. A crate can't test a dependency's features, so
/// the glob below hides this stand-in just when ractor has the real one.
#[allow(dead_code)]
trait BytesConvertable {
    fn into_bytes(self) -> Vec<u8>;
    fn from_bytes(bytes: Vec<u8>) -> Self;
}

const _: () = {
    #[allow(unused_imports)]
    use ractor::*;

    impl<T> BytesConvertable for Local<T> {
        fn into_bytes(self) -> Vec<u8> {
            unreachable!("the engine's actors are all in this process")
        }

        fn from_bytes(_: Vec<u8>) -> Self {
            unreachable!("no other node has the engine's message types")
        }
    }
};
