/** Reads HOCON, and the rules in it, for embedders and for the program alike. This is no API. */
@NullMarked
package dev.pghush.rules.internal.config;

import org.jspecify.annotations.NullMarked;
