//! Finds room for names on a map, so that they cover no marker and no other name.

/// Left, top, right and bottom.
pub type Bounds = [f32; 4];

/// The side of the squares by which taken room is looked up.
const SQUARE: f32 = 48.0;
/// Between a marker and its name.
const GAP: f32 = 5.0;
/// To the left and right of a name.
const PADDING: f32 = 2.0;

/// The room on one map. Whatever asks first gets it.
pub struct LabelSpace {
    map: Bounds,
    columns: usize,
    /// What is taken in each square, in rows from the top.
    taken: Vec<Vec<Bounds>>,
}

impl LabelSpace {
    pub fn new(map: Bounds) -> Self {
        let columns = ((map[2] - map[0]) / SQUARE) as usize + 1;
        let rows = ((map[3] - map[1]) / SQUARE) as usize + 1;
        Self { map, columns, taken: vec![Vec::new(); columns * rows] }
    }

    fn squares(&self, [left, top, right, bottom]: Bounds) -> impl Iterator<Item = usize> + use<> {
        let columns = self.columns;
        let rows = self.taken.len() / columns;
        let [first, last] = [left, right].map(|x| (((x - self.map[0]) / SQUARE) as usize).min(columns - 1));
        let [upper, lower] = [top, bottom].map(|y| (((y - self.map[1]) / SQUARE) as usize).min(rows - 1));
        (upper..=lower).flat_map(move |row| (first..=last).map(move |column| row * columns + column))
    }

    pub fn block(&mut self, bounds: Bounds) {
        for square in self.squares(bounds) {
            self.taken[square].push(bounds);
        }
    }

    pub fn block_marker(&mut self, [x, y]: [f32; 2], radius: f32) {
        self.block([x - radius, y - radius, x + radius, y + radius]);
    }

    /// Takes the room if it is free and wholly on the map, and says whether it did.
    pub fn claim(&mut self, bounds: Bounds) -> bool {
        let [left, top, right, bottom] = bounds;
        let is_on_map = left >= self.map[0] && top >= self.map[1] && right <= self.map[2] && bottom <= self.map[3];
        let overlaps = |other: &Bounds| other[0] < right && left < other[2] && other[1] < bottom && top < other[3];
        let is_free = is_on_map && !self.squares(bounds).any(|square| self.taken[square].iter().any(overlaps));
        if is_free {
            self.block(bounds);
        }
        is_free
    }

    /// Takes a free side of a marker for a text of this size, and gives the text's top left corner.
    pub fn place_beside(&mut self, [x, y]: [f32; 2], radius: f32, [width, height]: [f32; 2]) -> Option<[f32; 2]> {
        let reach = radius + GAP;
        let corners = [
            [x + reach, y - height / 2.0],
            [x - reach - width, y - height / 2.0],
            [x - width / 2.0, y + radius + PADDING],
            [x - width / 2.0, y - radius - PADDING - height],
        ];
        corners.into_iter().find(|&[left, top]| self.claim([left - PADDING, top, left + width + PADDING, top + height]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacked_markers_get_a_side_each_until_there_is_none_left() {
        let mut space = LabelSpace::new([-100.0, -100.0, 100.0, 100.0]);
        space.block_marker([0.0, 0.0], 8.0);
        let places = [(); 5].map(|()| space.place_beside([0.0, 0.0], 8.0, [60.0, 14.0]));
        assert_eq!(places, [Some([13.0, -7.0]), Some([-73.0, -7.0]), Some([-30.0, 10.0]), Some([-30.0, -24.0]), None]);
    }
}
