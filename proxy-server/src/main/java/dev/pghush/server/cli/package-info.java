/** The commands. */
@NullMarked
package dev.pghush.server.cli;

import org.jspecify.annotations.NullMarked;
