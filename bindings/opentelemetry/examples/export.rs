//! Exports the turns that follow a gunshot over OpenTelemetry, to a collector such as Jaeger.
//!
//! Its argument is the collector's OTLP/HTTP address, such as `http://localhost:4318/v1/traces`.

use std::error::Error;

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use townsfolk::{Command, ObserverId, Town, Vec3, World, inspect::TurnFilter};
use tracing_subscriber::{Registry, prelude::*};

pub fn export(collector: &str) -> Result<(), Box<dyn Error>> {
    let exporter = SpanExporter::builder().with_http().with_endpoint(collector).build()?;
    let service = Resource::builder().with_service_name("townsfolk").build();
    let provider =
        SdkTracerProvider::builder().with_resource(service).with_batch_exporter(exporter).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("townsfolk"));

    let mut town = Town::builder(&World::bundled()).lockstep()?;
    town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO })?;
    town.step(150)?;

    // Each tick is a trace. Search the collector for the attribute `cause` to follow the shot through them.
    Registry::default().with(layer).try_init()?;
    town.trace_turns(Some(TurnFilter::all().region(Vec3::ZERO)));
    let shot = town.send(Command::Stimulus {
        kind: "gunshot".into(),
        position: Vec3::ZERO,
        radius: None,
    })?;
    town.step(10)?;
    town.shut_down()?;
    provider.shutdown()?;
    println!("Look for spans whose `cause` is `command {}`.", shot.0);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    export(
        &std::env::args()
            .nth(1)
            .ok_or("give the collector's address, such as http://localhost:4318/v1/traces")?,
    )
}
