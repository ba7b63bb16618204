/** The log, and text that is safe to put in it or on a terminal. */
@NullMarked
package dev.pghush.server.log;

import org.jspecify.annotations.NullMarked;
