//! List items that carry labels of their own, such as `Step 9` or `Phase 2`.

use super::candidates::Pick;
use super::chapters::Chapters;
use super::label::{self, Label};
use super::words::Unit;

impl Chapters<'_> {
    /// A later list that opens with the next `Step` carries this one on, whatever it stands under.
    pub fn with_later_items(&self, mut items: Vec<Pick>) -> Vec<Pick> {
        let Some(&Pick::Entry(last, _)) = items.last() else { return items };
        let place =
            |pick: &Pick| Some(self.label(*pick).filter(|label| label.unit == Unit::Step)?.place()?.1);
        let mut next = items.last().and_then(place).map(|place| place + 1);
        for (index, block) in self.outline.blocks.iter().enumerate().skip(last + 1) {
            let Some(expected) = next else { break };
            let is_alike = block.within.is_none() && block.shape == self.outline.blocks[last].shape;
            if is_alike && !block.entries.is_empty() && place(&Pick::Entry(index, 0)) == Some(expected) {
                items.extend((0..block.entries.len()).map(|place| Pick::Entry(index, place)));
                next = items.last().and_then(place).map(|place| place + 1);
            }
        }
        items
    }

    /// Copilot numbers its phases along with their steps, in one flat list.
    pub fn without_phases(&self, items: Vec<Pick>) -> Vec<Pick> {
        let is_phase = |pick: &Pick| self.label(*pick).is_some_and(|label| label.unit == Unit::Group);
        let phases: Vec<&[Pick]> = items.split(is_phase).collect();
        let is_flat =
            phases.len() > 2 && phases[0].is_empty() && phases[1..].iter().all(|steps| !steps.is_empty());
        if is_flat { phases.concat() } else { items }
    }

    fn label(&self, pick: Pick) -> Option<Label> {
        label::parts(self.entry(pick).text.lines().next()?).label
    }
}
