"""The timeline under the viewport: beats or sections, waypoints and pose keys."""
