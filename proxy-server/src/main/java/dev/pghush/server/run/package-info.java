/** The running program: its wiring, its reloads and its shutdown. */
@NullMarked
package dev.pghush.server.run;

import org.jspecify.annotations.NullMarked;
