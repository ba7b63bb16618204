/** Compiles patterns, finds the literals that they need, and searches them within a number of steps. It is no API. */
@NullMarked
package dev.pghush.rules.internal.pattern;

import org.jspecify.annotations.NullMarked;
