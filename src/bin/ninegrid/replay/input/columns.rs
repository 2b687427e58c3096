//! Which column is which: as `--columns` says, or else by the usual names and order.

use super::quoted;
use anyhow::{Context, Result, bail, ensure};
use std::{fmt, num::NonZero, str::FromStr};

/// Ends every note and refusal about columns.
pub const HINT: &str = "say which column is which with --columns, by number or by header name, as \
                        in `--columns frame=1,id=2,x=3,y=north`";

const FRAME_NUMBERS: &[&str] = &["frameid", "frameno", "framenumber", "fr"];
const ENTITY_NUMBERS: &[&str] =
    &["entity", "entityid", "trackid", "agentid", "playerid", "objectid"];
const ENDS_IN_ID: &str = "*id";

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Frame,
    Id,
    X,
    Y,
    Z,
}

impl Column {
    pub const ALL: [Self; 5] = [Self::Frame, Self::Id, Self::X, Self::Y, Self::Z];
    /// In the order of a table without a header.
    pub const NEEDED: [Self; 4] = [Self::Frame, Self::Id, Self::X, Self::Y];

    /// Its names, in ranks. A table with both `frame` and `time` goes by `frame`.
    fn ranks(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Frame => &[&["frame", "tick"], FRAME_NUMBERS, &["time"], &["timestamp", "t"]],
            Self::Id => &[&["id"], ENTITY_NUMBERS, &["player"], &[ENDS_IN_ID]],
            Self::X => &[&["x"], &["posx", "xpos", "positionx", "xposition"]],
            Self::Y => &[&["y"], &["posy", "ypos", "positiony", "yposition"]],
            Self::Z => &[&["z"]],
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.ranks()[0][0])
    }
}

#[derive(Clone)]
pub enum Choice {
    /// Counts from 0.
    Place(usize),
    Name(String),
}

/// What the user has chosen for each [`Column`].
#[derive(Clone, Default)]
pub struct Columns([Option<Choice>; 5]);

impl FromStr for Columns {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut columns = Self::default();
        for pair in text.split(',') {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let (key, value) = (key.trim().to_lowercase(), value.trim());
            let column = Column::ALL.into_iter().find(|column| column.to_string() == key);
            let column = column
                .with_context(|| format!("{} is none of frame, id, x, y and z", quoted(&key)))?;
            ensure!(!value.is_empty(), "`{key}` needs a number or a header name, as in `{key}=3`");
            let choice = match value.parse::<NonZero<usize>>() {
                Ok(number) => Choice::Place(number.get() - 1),
                Err(_) if value.parse::<i128>().is_ok() => bail!("columns count from 1"),
                Err(_) => Choice::Name(value.into()),
            };
            ensure!(columns.0[column as usize].replace(choice).is_none(), "`{key}` comes twice");
        }
        Ok(columns)
    }
}

impl Columns {
    pub fn choice(&self, column: Column) -> Option<&Choice> {
        self.0[column as usize].as_ref()
    }

    /// Those that are read: `z` only if it is chosen.
    pub fn wanted(&self) -> &'static [Column] {
        if self.choice(Column::Z).is_some() { &Column::ALL } else { &Column::NEEDED }
    }

    /// Whether a header has to name `column`.
    pub fn needs_name(&self, column: Column) -> bool {
        !matches!(self.choice(column), Some(Choice::Place(_)))
    }

    /// The place of each wanted column in a table without a header, whose rows begin with `margin`
    /// empty fields.
    pub fn by_order(&self, margin: usize) -> Vec<usize> {
        let place = |&column: &Column| match self.choice(column) {
            Some(&Choice::Place(place)) => place,
            _ => margin + (column as usize).min(Column::Y as usize),
        };
        self.wanted().iter().map(place).collect()
    }

    /// The places that could be `column` under these headings.
    pub fn find(&self, column: Column, headings: &[String]) -> Vec<usize> {
        let places = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..headings.len()).filter(|&place| is_wanted(&headings[place])).collect()
        };
        let ranks = match self.choice(column) {
            Some(&Choice::Place(place)) => vec![Vec::from_iter(headings.get(place).map(|_| place))],
            Some(Choice::Name(name)) => vec![
                places(&|heading| heading == name),
                places(&|heading| heading.eq_ignore_ascii_case(name)),
                places(&|heading| !heading.is_empty() && bare_name(heading) == squeezed(name)),
            ],
            None => column.ranks().iter().map(|rank| places(&|name| is_in(rank, name))).collect(),
        };
        ranks.into_iter().find(|places| !places.is_empty()).unwrap_or_default()
    }

    /// What a header lacks if it has no `column`.
    pub fn describe(&self, column: Column) -> String {
        match self.choice(column) {
            Some(Choice::Place(place)) => format!("column {}", place + 1),
            Some(Choice::Name(name)) => format!("{} column", quoted(name)),
            None => format!("`{column}` column"),
        }
    }
}

fn is_in(rank: &[&str], heading: &str) -> bool {
    let name = &*bare_name(heading);
    let ends_in_id = name.ends_with("id") && !FRAME_NUMBERS.contains(&name);
    rank.contains(&name) || (ends_in_id && rank == [ENDS_IN_ID])
}

/// `Pos_X (m)` and `pos x/m` give `posx`.
fn bare_name(heading: &str) -> String {
    squeezed(heading.split(['(', '[', '/']).next().unwrap_or_default())
}

fn squeezed(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-.".contains(c), "")
}
