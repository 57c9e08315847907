use crate::files::node::Spot;

/// What is wrong with a world's content. A [`Log`](crate::Log) finds its file and line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {problem}")]
pub struct ContentError {
    /// The key or thing at fault.
    pub subject: String,
    /// The cause, and after a semicolon the remedy.
    pub problem: String,
    pub(crate) locus: Locus,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Locus {
    /// Wherever the setting that the subject names was written, if it names one.
    Subject,
    Item {
        list: &'static str,
        index: usize,
        key: &'static str,
    },
    Spot(Spot),
}

impl ContentError {
    pub fn new(subject: impl ToString, problem: impl ToString) -> Self {
        Self { subject: subject.to_string(), problem: problem.to_string(), locus: Locus::Subject }
    }

    /// About `key` of an item in one of the layout's lists; with an empty key, about all of it.
    pub fn item(
        list: &'static str,
        index: usize,
        key: &'static str,
        problem: impl ToString,
    ) -> Self {
        Self { locus: Locus::Item { list, index, key }, ..Self::new(list, problem) }
    }

    pub(crate) fn at(self, spot: Option<Spot>) -> Self {
        Self { locus: spot.map_or(self.locus, Locus::Spot), ..self }
    }
}
