/** Whose notices they are: the largest sites for a program that embeds the proxy, and a live feed of what is suppressed. */
@NullMarked
package dev.pghush.rules.attribution;

import org.jspecify.annotations.NullMarked;
