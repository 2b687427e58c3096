//! A set of entities for each entity, in few characters. `page/still.js` reads them.
//!
//! Each set ends with a comma. It is runs of consecutive places: for each, the gap since the last run
//! and its length less one. A number is in base 26, lowest digit first, in capitals but for the last.

#[derive(Default, serde::Serialize)]
pub struct Sets(String);

impl Sets {
    /// From pairs of an entity and a member of its set.
    pub fn of_pairs(entities: usize, pairs: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut all, mut sets) = (vec![Vec::new(); entities], Self::default());
        pairs.for_each(|(entity, member)| all[entity as usize].push(member));
        all.into_iter().for_each(|set| sets.push(set));
        sets
    }

    pub fn push(&mut self, mut set: Vec<u32>) {
        set.sort_unstable();
        set.dedup();
        let mut next = 0;
        for run in set.chunk_by(|a, b| a + 1 == *b) {
            self.number(run[0] - next);
            self.number(run.len() as u32 - 1);
            next = run[0] + run.len() as u32;
        }
        self.0.push(',');
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    fn number(&mut self, mut number: u32) {
        while number >= 26 {
            self.0.push((b'A' + (number % 26) as u8).into());
            number /= 26;
        }
        self.0.push((b'a' + number as u8).into());
    }
}
