/** Draws the sample of a mute, and estimates from it what the muted sessions were not sent. This is no API. */
@NullMarked
package dev.pghush.rules.internal.mute;

import org.jspecify.annotations.NullMarked;
