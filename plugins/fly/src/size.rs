//! The size of a machine, which Fly calls its `guest`.

use tfwasm_sdk::prelude::*;

const GPU_CPUS: u32 = 8;
const GPU_MEMORY_PER_CPU: u32 = 4096;

/// A machine has arguments of the same names, so a size can be read from one.
#[derive(Schema)]
pub struct Size {
    /// As on the machine.
    #[tf(one_of = "shared, performance")]
    cpu_type: Option<String>,
    /// As on the machine.
    #[tf(min = 1)]
    cpus: Option<u32>,
    /// As on the machine.
    #[tf(min = 1)]
    memory: Option<u32>,
    /// As on the machine.
    #[tf(min_length = 1)]
    gpu_kind: Option<String>,
    /// As on the machine.
    #[tf(min = 1, requires = "gpu_kind")]
    gpus: Option<u32>,
}

/// In megabytes.
struct MemoryLimits {
    step: u32,
    least: u32,
    most: u32,
}

impl Size {
    fn cpu_type(&self) -> &str {
        self.cpu_type.as_deref().unwrap_or(if self.gpu_kind.is_some() { "performance" } else { "shared" })
    }

    fn cpus(&self) -> u32 {
        self.cpus.unwrap_or(if self.gpu_kind.is_some() { GPU_CPUS } else { 1 })
    }

    fn memory_limits(&self) -> MemoryLimits {
        let (step, least, most) = if self.cpu_type() == "shared" { (256, 256, 2048) } else { (1024, 2048, 8192) };
        MemoryLimits { step, least: self.cpus().saturating_mul(least), most: self.cpus().saturating_mul(most) }
    }

    /// Fills in what is unset. Memory is what the machine has now, or the nearest that its CPUs allow.
    pub fn completed(self, current_memory: Option<u32>) -> Size {
        let MemoryLimits { step, least, most } = self.memory_limits();
        let for_gpu = self.gpu_kind.as_ref().map(|_| self.cpus().saturating_mul(GPU_MEMORY_PER_CPU));
        let nearest =
            current_memory.or(for_gpu).unwrap_or(least).div_ceil(step).saturating_mul(step).clamp(least, most);
        Size {
            cpu_type: Some(self.cpu_type().into()),
            cpus: Some(self.cpus()),
            memory: self.memory.or(Some(nearest)),
            ..self
        }
    }

    pub fn guest(&self) -> Value {
        let members = [
            ("cpu_kind", self.cpu_type.to_value()),
            ("cpus", self.cpus.to_value()),
            ("memory_mb", self.memory.to_value()),
            ("gpu_kind", self.gpu_kind.to_value()),
            ("gpus", self.gpus.to_value()),
        ];
        members.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value)).collect()
    }

    /// Why Fly would refuse its memory. The upper limit is left to Fly, which may raise it.
    pub fn objection(&self) -> Option<String> {
        let (memory, MemoryLimits { step, least, .. }) = (self.memory?, self.memory_limits());
        let cpus = format!("{} {} CPU(s)", self.cpus(), self.cpu_type());
        (memory < least || memory % step != 0)
            .then(|| format!("With {cpus}, it must be in {step} MiB increments, and at least {least}."))
    }
}
