"""Running a version at many values of its parameters: to fit them, or to see which matter."""
