/** Applies rules to notices: the rules in force, the one walk through them, and each session's part. It is no API. */
@NullMarked
package dev.pghush.rules.internal.engine;

import org.jspecify.annotations.NullMarked;
