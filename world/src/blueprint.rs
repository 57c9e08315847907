//! The checked content from which a world is built: its settings, its own layout, and its chunks.

use std::sync::Arc;

use townsfolk_content::{Content, Layout, MAX_ITEMS, Settings, TagHierarchy};

use crate::{
    World, fingerprint_of,
    layers::{Layer, LayerSummary, changed_chunks},
};

/// Hashes of the settings, by what depends on them.
#[derive(Clone, Copy)]
pub(crate) struct SettingsFingerprints {
    pub all: u64,
    /// The settings that shape the ground and the navigation graph everywhere.
    pub walkers: u64,
    pub roads: u64,
    pub scenarios: u64,
    pub routines: u64,
}

impl SettingsFingerprints {
    fn of(settings: &Settings) -> Self {
        let Settings { world, walking, links, profile, signals, .. } = settings;
        let Settings { scenario, routine, activity, daily, .. } = settings;
        Self {
            all: fingerprint_of(settings),
            walkers: fingerprint_of(&(walking, links, settings.body_sizes())),
            roads: fingerprint_of(&(world, profile, signals)),
            scenarios: fingerprint_of(scenario),
            routines: fingerprint_of(&(routine, activity, daily)),
        }
    }
}

/// All that a world is made from. Clones are cheap.
#[derive(Clone)]
pub struct Blueprint {
    pub(crate) settings: Arc<Settings>,
    pub(crate) fingerprints: SettingsFingerprints,
    pub(crate) tags: Arc<TagHierarchy>,
    /// The layout below the chunks.
    pub(crate) content: Arc<Layer>,
    /// The chunks, sorted by name.
    pub(crate) chunks: Vec<Arc<Layer>>,
}

impl Blueprint {
    /// Takes content that has no chunks. It shares the layout of an `earlier` world that has the same.
    pub fn new(content: Content, earlier: &[&World]) -> Self {
        let mut blueprint = Self::with_summary(content, None);
        let mut layers = earlier.iter().map(|world| &world.blueprint.content);
        if let Some(same) = layers.find(|it| it.fingerprints() == blueprint.content.fingerprints())
        {
            blueprint.content = same.clone();
        }
        blueprint
    }

    /// Takes content, with the summary of its layout if that has been worked out before.
    pub(crate) fn with_summary(content: Content, summary: Option<LayerSummary>) -> Self {
        let Content { settings, tags, layout } = content;
        Self {
            fingerprints: SettingsFingerprints::of(&settings),
            settings: Arc::new(settings),
            tags: Arc::new(tags),
            content: Arc::new(Layer::with_summary(None, Arc::new(layout), summary)),
            chunks: Vec::new(),
        }
    }

    /// Replaces all the chunks with these, which must be sorted by name. Only those that no `earlier`
    /// world has are looked into.
    pub fn with_chunks<'a>(
        self,
        chunks: impl Iterator<Item = (&'a str, &'a Arc<Layout>)>,
        earlier: &[&World],
    ) -> Self {
        let layer = |(name, layout): (&str, &Arc<Layout>)| {
            let mut known = earlier.iter().filter_map(|world| world.blueprint.chunk_named(name));
            let same = known.find(|it| Arc::ptr_eq(it.layout(), layout)).cloned();
            same.unwrap_or_else(|| Arc::new(Layer::new(Some(name.into()), layout.clone())))
        };
        Self { chunks: chunks.map(layer).collect(), ..self }
    }

    fn chunk_named(&self, name: &str) -> Option<&Arc<Layer>> {
        let found = self.chunks.binary_search_by(|it| it.name().cmp(&Some(name)));
        found.ok().map(|at| &self.chunks[at])
    }

    /// Returns the world's own layer, and then those of the chunks.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Arc<Layer>> + Clone {
        [&self.content].into_iter().chain(&self.chunks)
    }

    /// Returns the layouts of those layers.
    pub(crate) fn layouts(&self) -> impl Iterator<Item = &Layout> + Clone {
        self.layers().map(|it| &**it.layout())
    }

    /// Whether this and `other` have the very same layers, among those for which `matters` holds.
    pub(crate) fn has_same_layers(&self, other: &Self, matters: impl Fn(&Layout) -> bool) -> bool {
        let [own, others] =
            [self, other].map(|it| it.layers().filter(|it| matters(it.layout())).map(Arc::as_ptr));
        own.eq(others)
    }

    /// Returns a hash of all that the ground, the roads and the navigation graph depend on.
    pub(crate) fn ground_fingerprint(&self) -> u64 {
        let chunks: Vec<_> = self.chunks.iter().filter_map(|it| it.ground_fingerprint()).collect();
        let SettingsFingerprints { walkers, roads, .. } = self.fingerprints;
        fingerprint_of(&(walkers, roads, self.content.ground_fingerprint(), chunks))
    }

    /// Returns a hash of everything.
    pub(crate) fn fingerprint(&self) -> u64 {
        let layers: Vec<_> = self.layers().map(|it| it.fingerprints()).collect();
        fingerprint_of(&(self.fingerprints.all, layers))
    }

    /// Whether this blueprint, which differs from the `valid` one only in its chunks, is sure to be
    /// valid too, and to have the same settings. If not, the whole content must be checked.
    pub fn has_plainly_valid_chunks(&self, valid: &Self) -> bool {
        let is_plain = |layer: &Arc<Layer>| layer.layout().schedule.is_empty();
        let fits = |new: &Arc<Layer>| {
            new.layout().check_items(&self.settings).is_ok()
                && self
                    .layers()
                    .all(|other| Arc::ptr_eq(new, other) || !new.may_share_a_name(other))
        };
        let lengths = self.layouts().map(Layout::list_lengths);
        let totals = lengths.reduce(|sum, more| std::array::from_fn(|list| sum[list] + more[list]));
        totals.into_iter().flatten().all(|total| total <= MAX_ITEMS)
            && changed_chunks(&valid.chunks, &self.chunks)
                .all(|[old, new]| old.into_iter().chain(new).all(is_plain) && new.is_none_or(fits))
    }
}
