as_is: yes   # Change no kubelet.
strict: yes  # What could not be run does not pass.
