/// What is wrong with a world's content.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {problem}")]
pub struct ContentError {
    /// The file, key or thing at fault.
    pub subject: String,
    pub problem: String,
}

impl ContentError {
    pub fn new(subject: impl ToString, problem: impl ToString) -> Self {
        Self { subject: subject.to_string(), problem: problem.to_string() }
    }
}
