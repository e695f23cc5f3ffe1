//! The archive that is shipped: a static binary, licences, completions and man pages.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{run, workspace};

fn capture_output(command: &mut Command) -> Result<String> {
    let output = command.current_dir(workspace()).output()?;
    Ok(String::from_utf8([output.stdout, output.stderr].concat())?)
}

pub fn build() -> Result<()> {
    let host = capture_output(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--release", "--package", "latchproof-cli", "--target", &host]);
    // With a target given, these reach the product and not the build scripts.
    cargo.env("RUSTFLAGS", "-C target-feature=+crt-static -C strip=symbols").env("CXXSTDLIB", "static:-bundle=stdc++");
    run(cargo.current_dir(workspace()))?;

    let (dist, name) = (workspace().join("target/dist"), format!("latchproof-{}-{host}", env!("CARGO_PKG_VERSION")));
    let (directory, binary) = (dist.join(&name), dist.join(&name).join("latchproof"));
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(directory.join("completions"))?;
    fs::copy(workspace().join("target").join(&host).join("release/latchproof"), &binary)?;
    let libraries = capture_output(Command::new("ldd").arg(&binary))?;
    ensure!(!libraries.contains(".so"), "the binary is not static:\n{libraries}");

    let documents = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
    run(Command::new("cp").arg("-r").args(documents).arg(&directory).current_dir(workspace()))?;
    fs::write(directory.join("LICENSE-THIRD-PARTY"), collect_dependency_licences(&host)?)?;
    for (shell, file) in [("bash", "latchproof.bash"), ("zsh", "_latchproof"), ("fish", "latchproof.fish")] {
        fs::write(
            directory.join("completions").join(file),
            capture_output(Command::new(&binary).args(["completions", shell]))?,
        )?;
    }
    run(Command::new(&binary).arg("manual").arg(directory.join("man")))?;
    run(Command::new("tar").args(["-czf", &format!("{name}.tar.gz"), &name]).current_dir(&dist))?;
    println!("{}.tar.gz", directory.display());
    Ok(())
}

/// The licence files of each crate in the binary, those of the C and C++ sources that it bundles included.
fn collect_dependency_licences(host: &str) -> Result<String> {
    let tree = ["tree", "--quiet", "--package", "latchproof-cli", "--edges", "normal", "--prefix", "none"];
    let linked = capture_output(Command::new(env!("CARGO")).args(tree))?;
    let metadata = capture_output(Command::new(env!("CARGO")).args([
        "metadata",
        "--quiet",
        "--format-version=1",
        "--filter-platform",
        host,
    ]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut text = String::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| !package["source"].is_null())
    {
        let [name, version, licence, manifest] =
            ["name", "version", "license", "manifest_path"].map(|key| package[key].as_str().unwrap_or_default());
        if linked.lines().any(|line| line.starts_with(&format!("{name} v{version}"))) {
            text += &format!("==== {name} {version} ({licence}) ====\n\n");
            for entry in walkdir::WalkDir::new(Path::new(manifest).with_file_name("")) {
                let entry = entry?;
                if entry.path().is_file() && entry.file_name().to_string_lossy().to_uppercase().starts_with("LICEN") {
                    text += &(String::from_utf8_lossy(&fs::read(entry.path())?) + "\n");
                }
            }
        }
    }
    Ok(text)
}
