/** The running program: how it is put together, its reloads, its log and its shutdown. */
@NullMarked
package dev.pghush.server.run;

import org.jspecify.annotations.NullMarked;
