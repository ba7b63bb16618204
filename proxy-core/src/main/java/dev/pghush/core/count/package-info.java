/** The counters. Each event loop adds to plain fields of its own, and a reader sums them. */
@NullMarked
package dev.pghush.core.count;

import org.jspecify.annotations.NullMarked;
