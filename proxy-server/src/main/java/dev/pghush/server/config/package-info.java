/** Reads the file, the environment and the flags into settings, or into a list of all their mistakes. */
@NullMarked
package dev.pghush.server.config;

import org.jspecify.annotations.NullMarked;
