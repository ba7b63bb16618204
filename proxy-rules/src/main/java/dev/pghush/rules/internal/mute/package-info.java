/** Follows whether a mute holds, and estimates from a sample what the muted sessions were not sent. This is no API. */
@NullMarked
package dev.pghush.rules.internal.mute;

import org.jspecify.annotations.NullMarked;
