/// Reading symbol tables takes and frees large buffers on every thread, which the system allocator pays for in page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    linkdoc::main()
}
