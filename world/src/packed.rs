//! Lists that hold a value for everyone, and so must waste little.

/// Pushes, and grows by an eighth where a `Vec` would double.
pub fn push<T>(list: &mut Vec<T>, value: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 8 + 4);
    }
    list.push(value);
}

/// Gives memory back once a third of it is unused.
pub fn trim<T>(list: &mut Vec<T>) {
    if list.capacity() > list.len() * 3 / 2 + 8 {
        list.shrink_to(list.len() * 9 / 8);
    }
}
