//! The bits that say which properties are given.

use super::{
    prelude::*,
    properties::{ALL, NinegridProperties, OPTIONAL},
};

impl NinegridProperties {
    pub(super) fn check_bits(&self) -> Result<(), Failure> {
        if self.has & !ALL != 0 {
            return Err(Failure::unknown("properties.has", self.has));
        }
        if self.none & (!OPTIONAL | self.has) != 0 {
            return Err(Failure::invalid(
                "`properties.none` names a property that it can't clear, or that `properties.has` \
                 names too",
            ));
        }
        Ok(())
    }

    pub(super) fn given<T>(&self, bit: u32, name: &str, value: T) -> Result<Option<T>, Failure>
    where
        T: Default + PartialEq,
    {
        given(self.has & bit != 0, value, || {
            let bit = name.to_uppercase();
            format!(
                "`properties.{name}` has a value, but `properties.has` lacks NINEGRID_HAS_{bit}"
            )
        })
    }

    /// Gives `Some(None)` for a property that is cleared.
    pub(super) fn given_or_cleared<T: Default + PartialEq>(
        &self,
        bit: u32,
        name: &str,
        value: T,
    ) -> Result<Option<Option<T>>, Failure> {
        let value = self.given(bit, name, value)?;
        Ok(((self.has | self.none) & bit != 0).then_some(value))
    }

    /// Marks a property as given, and returns what its member is to hold.
    pub(super) fn give<T>(&mut self, bit: u32, value: T) -> T {
        self.has |= bit;
        value
    }

    pub(super) fn give_or_clear<T: Default>(&mut self, bit: u32, value: Option<T>) -> T {
        match value {
            Some(value) => self.give(bit, value),
            None => {
                self.none |= bit;
                T::default()
            }
        }
    }
}
