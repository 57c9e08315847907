//! Validates a draft as a whole. Invalid parts are removed or reset, so that the later checks can
//! still run.

use townsfolk_messages::Tag;

use super::Draft;
use crate::{
    checks::{layout::check_layout, routines::check_routines, settings::check_settings},
    files::{decode::decode_with_recovery, defaults::DEFAULTS},
    layout::{Layout, each_list},
    limits::{MAX_ITEMS, too_many_items},
    names::suggest,
    problems::{ContentError, ProblemLog, Problems},
    settings::{AWARENESS_RESPONSE_TAGS, Settings},
    tags::TagHierarchy,
    tree::Node,
};

/// Content that has passed its checks.
#[derive(Clone, Debug)]
pub struct Content {
    pub settings: Settings,
    /// The hierarchy of all stimulus, scenario and action tags.
    pub tags: TagHierarchy,
    pub layout: Layout,
}

impl Draft {
    /// Runs every check, and returns the content and the log. Anything with an error is left out of
    /// the content. The content is `None` if too little is left.
    pub fn validate(self) -> (Option<Content>, ProblemLog) {
        let Self { mut layout, settings, mut log } = self;
        let overlong = layout.overlong_lists();
        if !overlong.is_empty() {
            overlong.into_iter().for_each(|error| log.error(error));
            return (None, log);
        }
        let content = valid_settings(settings, &mut log).and_then(|(mut settings, tags)| {
            log.accepted_faults = settings.world.accepted_faults.iter().cloned().collect();
            merge_schedule_rows(&layout, &mut settings);
            check_layout(&mut layout, &settings, &mut log);
            if !log.is_full() {
                check_routines(&layout, &settings, &mut log);
            }
            // If the log is full, the checks stopped early and invalid items may be left.
            (!log.is_full()).then_some(Content { settings, tags, layout })
        });
        (content, log)
    }
}

/// Decodes and checks the settings. Each invalid setting is logged and reset to its default, and
/// the checks are repeated until they pass.
pub(super) fn valid_settings(
    mut tree: Node,
    log: &mut ProblemLog,
) -> Option<(Settings, TagHierarchy)> {
    loop {
        let mut settings: Settings = decode_with_recovery(&mut tree, &DEFAULTS, "", log)?;
        settings.declare_archetype_tags();
        settings.declare_affiliations();
        let mut errors = check_settings(&settings);
        let tags = gather_tags(&settings, &mut errors);
        log.settings = tree.clone();
        if errors.is_empty() {
            return Some((settings, tags));
        }
        let path = |error: &ContentError| {
            tree.entries_along(&error.subject).iter().map(|e| e.key.clone()).collect()
        };
        let paths: Vec<Vec<_>> = errors.iter().map(path).collect();
        errors.into_iter().for_each(|error| log.error(error));
        let reverted = paths.iter().filter(|path| log.revert(&mut tree, path, &DEFAULTS));
        if reverted.count() == 0 {
            return None;
        }
    }
}

/// Builds the tag hierarchy, and adds an error for each malformed tag and each response to an
/// unknown tag.
fn gather_tags(settings: &Settings, errors: &mut Vec<ContentError>) -> TagHierarchy {
    let mut tags = TagHierarchy::default();
    let stimuli = settings.stimulus.iter().map(|(name, kind)| ("stimulus", name, &kind.tag));
    let scenarios = settings.scenario.iter().map(|(name, kind)| ("scenario", name, &kind.tag));
    let actions = settings.action.iter().map(|(name, kind)| ("action", name, &kind.tag));
    errors.extend(AWARENESS_RESPONSE_TAGS.iter().filter_map(|tag| tags.add(tag).err()));
    for (table, name, tag) in stimuli.chain(scenarios).chain(actions) {
        let refuse = |error| ContentError::new(format!("{table}.{name}.tag"), error);
        errors.extend(tags.add(tag).err().map(refuse));
    }
    for name in settings.response.keys().filter(|name| tags.name(Tag::new(name)) != Some(name)) {
        let problem = format!("no stimulus has the tag `{name}`; {}", suggest(name, tags.names()));
        errors.push(ContentError::new(format!("response.\"{name}\""), problem));
    }
    tags
}

impl Layout {
    /// Checks each item against `settings`. It does not check what the items refer to in the rest
    /// of a world, so its cost depends only on this layout.
    #[doc(hidden)]
    pub fn check_items(&self, settings: &Settings) -> Result<(), Problems> {
        let mut log = ProblemLog::default();
        check_layout(&mut self.clone(), settings, &mut log);
        if log.has_errors() { Err(log.errors()) } else { Ok(()) }
    }

    /// Returns an error for each list that has too many items.
    pub(crate) fn overlong_lists(&self) -> Vec<ContentError> {
        let mut errors = Vec::new();
        each_list!(self, |list, items| if items.len() > MAX_ITEMS {
            errors.push(ContentError::new(list, too_many_items()));
        });
        errors
    }
}

impl Draft {
    /// Refuses a draft in which a list has too many items. The check is cheap, so call it before
    /// cloning a draft.
    pub fn check_size(&self) -> Result<(), Problems> {
        let errors = self.layout.overlong_lists();
        if errors.is_empty() { Ok(()) } else { Err(self.log.errors_with(errors)) }
    }
}

/// Copies the rows of the layout's `schedule` list into their routines. A routine that has any rows
/// loses the blocks that it had.
pub(super) fn merge_schedule_rows(layout: &Layout, settings: &mut Settings) {
    let rows = || layout.schedule.iter().filter_map(|block| Some((block.routine.clone()?, block)));
    rows().for_each(|(name, _)| settings.routine.entry(name).or_default().blocks.clear());
    rows().for_each(|(name, block)| {
        settings.routine.entry(name).or_default().blocks.push(block.clone())
    });
}
