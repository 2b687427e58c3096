//! Faults that tests and the load test cause on purpose.

/// Something that goes wrong, or changes, on request. Band numbers wrap around the band count.
#[derive(Clone, Debug)]
pub enum Fault {
    /// A band panics in the middle of the next tick, and again after each rebuild, `times` in all.
    PanicMidTick {
        /// Which band.
        band: usize,
        /// How often.
        times: u32,
    },
    /// A band panics on a later message of any kind.
    PanicAfter {
        /// Which band.
        band: usize,
        /// How many messages it handles first.
        messages: u32,
    },
    /// The coordinator panics.
    PanicCoordinator,
    /// After the next tick, the borders jump as near as they can to these rows: the first of each
    /// band but the first.
    MoveBorders(Vec<u32>),
    /// After the next tick, borders cut only space 0 and these spaces, whatever their sizes.
    UnfoldOnly(Vec<u32>),
    /// The bands use this path from now on.
    UseVectorPath(crate::band::VectorPath),
}
