//! Places names beside their markers so that they do not overlap.

/// Left, top, right and bottom.
type Bounds = [f32; 4];

/// Finds each label a side of its marker where it covers no marker and no earlier label. `labels` are a
/// marker's centre and the text's size; the answer is the text's top left corner.
pub fn place_labels(
    markers: &[[f32; 2]],
    radius: f32,
    labels: impl IntoIterator<Item = ([f32; 2], [f32; 2])>,
) -> Vec<Option<[f32; 2]>> {
    let reach = 0.8 * radius;
    let mut taken: Vec<Bounds> = markers.iter().map(|[x, y]| [x - reach, y - reach, x + reach, y + reach]).collect();
    let place = |([x, y], [width, height]): ([f32; 2], [f32; 2])| {
        let gap = radius + 5.0;
        let corners = [
            [x + gap, y - height / 2.0],
            [x - gap - width, y - height / 2.0],
            [x - width / 2.0, y + gap - 3.0],
            [x - width / 2.0, y - gap - height + 2.0],
        ];
        let is_free = |[left, top, right, bottom]: &Bounds| {
            !taken.iter().any(|other| other[0] < *right && *left < other[2] && other[1] < *bottom && *top < other[3])
        };
        let free =
            corners.into_iter().map(|[left, top]| [left - 2.0, top, left + width + 2.0, top + height]).find(is_free)?;
        taken.push(free);
        Some([free[0] + 2.0, free[1]])
    };
    labels.into_iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacked_markers_get_a_side_each_until_there_is_none_left() {
        let places = place_labels(&[[0.0, 0.0]], 8.0, [([0.0, 0.0], [60.0, 14.0]); 5]);
        assert_eq!(places, [Some([13.0, -7.0]), Some([-73.0, -7.0]), Some([-30.0, 10.0]), Some([-30.0, -25.0]), None]);
    }
}
