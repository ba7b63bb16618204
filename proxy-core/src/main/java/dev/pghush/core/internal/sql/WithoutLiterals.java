package dev.pghush.core.internal.sql;

/** Marks a policy that needs no literal of a session's SQL, so that none is kept for it. An embedder's policy may need them. */
public interface WithoutLiterals {}
