package dev.pghush.core.tls;

import java.nio.file.Path;

/** A PEM certificate chain and its private key. */
public record KeyFiles(Path certificate, Path key) {}
