//! The types of component that a program offers.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use leat_flow::{Catalog, ComponentPlan, TypeSpec};

use crate::describe::describe;
use crate::invalid_number::Building;
use crate::properties::read_config;
use crate::spec::Traits;
use crate::{Component, ConfigError, ExternalSource, Processor, Service, ServiceKind, Setup, Spec};

/// Holds an `Arc<dyn Kind>`.
pub(crate) type AnyService = Arc<dyn Any + Send + Sync>;

type Build<T> = fn(&TypeSpec, &ComponentPlan, &mut Setup) -> Result<T, Vec<ConfigError>>;

#[derive(Clone, Copy)]
pub(crate) enum Builder {
    Processor(Build<Processor>, Traits),
    Service(Build<AnyService>),
}

#[derive(Clone, Default)]
pub struct Registry {
    catalog: Arc<Catalog>,
    builders: Arc<HashMap<String, Builder>>,
    local_files: Option<Arc<dyn ExternalSource>>,
}

impl Registry {
    pub fn processor<C: Component>(&mut self) -> &mut Self {
        let Spec { mut public, traits } = C::spec();
        describe::<C>(&mut public);
        let build: Build<Processor> = |spec, plan, setup| {
            let _building = Building::begin(plan);
            read_config::<C>(spec, plan)?.build(setup).map_err(|error| vec![error])
        };
        self.add(public, Builder::Processor(build, traits))
    }

    pub fn service<S: Service>(&mut self) -> &mut Self {
        let mut public = S::spec().public;
        describe::<S>(&mut public);
        public.provides = Some(S::Provides::KIND.into());
        let build: Build<AnyService> = |spec, plan, setup| {
            let _building = Building::begin(plan);
            let service = read_config::<S>(spec, plan)?.build(setup).map_err(|error| vec![error])?;
            Ok(Arc::new(service))
        };
        self.add(public, Builder::Service(build))
    }

    /// References to local files need no credentials, so they outlast the processor that made them.
    pub fn local_files(&mut self, source: Arc<dyn ExternalSource>) -> &mut Self {
        self.local_files = Some(source);
        self
    }

    pub fn serve_local_files(&self, store: &leat_store::Store) {
        self.local_files.iter().for_each(|source| store.add_source("", source.clone()));
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn shared_catalog(&self) -> Arc<Catalog> {
        self.catalog.clone()
    }

    /// See [`Spec::fetches`].
    pub fn fetches(&self, type_name: &str) -> bool {
        matches!(self.builders.get(type_name), Some(Builder::Processor(_, traits)) if traits.fetches)
    }

    pub(crate) fn find(&self, type_name: &str) -> Option<(&TypeSpec, Builder)> {
        Some((self.catalog.types.get(type_name)?, *self.builders.get(type_name)?))
    }

    fn add(&mut self, spec: TypeSpec, builder: Builder) -> &mut Self {
        let earlier = Arc::make_mut(&mut self.builders).insert(spec.name.clone(), builder);
        assert!(earlier.is_none(), "two types of component are named {}", spec.name);
        Arc::make_mut(&mut self.catalog).types.insert(spec.name.clone(), spec);
        self
    }
}
