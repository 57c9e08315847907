//! A union-find structure with path halving.

/// Disjoint sets of indices. Each set is represented by its smallest member.
pub struct DisjointSets(Vec<usize>);

impl DisjointSets {
    /// Makes `count` sets of one member each.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// Returns the smallest member of the set that contains `member`.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Merges the sets that contain two members.
    pub fn join(&mut self, one: usize, other: usize) {
        let one = self.find(one);
        let other = self.find(other);
        self.0[one.max(other)] = one.min(other);
    }
}
