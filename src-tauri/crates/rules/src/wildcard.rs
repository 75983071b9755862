//! `*` matching, over the characters of a word and over the words of a command.

/// Whether `items` fit `pattern`, in which `None` stands for any run of items, or none.
pub fn fits<P, T>(pattern: &[Option<P>], items: &[T], same: impl Fn(&P, &T) -> bool) -> bool {
    let (mut in_pattern, mut in_items) = (0, 0);
    let mut last_star = None;
    while in_items < items.len() {
        match (pattern.get(in_pattern), last_star) {
            (Some(None), _) if in_pattern + 1 == pattern.len() => return true,
            (Some(None), _) => {
                in_pattern += 1;
                last_star = Some((in_pattern, in_items));
            }
            (Some(Some(expected)), _) if same(expected, &items[in_items]) => {
                in_pattern += 1;
                in_items += 1;
            }
            (_, Some((after_star, taken))) => {
                (in_pattern, in_items) = (after_star, taken + 1);
                last_star = Some((in_pattern, in_items));
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(Option::is_none)
}
